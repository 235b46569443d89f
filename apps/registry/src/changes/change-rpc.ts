import type { MessageInitShape as Init } from '@bufbuild/protobuf';
import { fields } from '#documents';
import type * as proto from '#proto/registry/v1/changes';
import { ChangeService } from '#proto/registry/v1/changes';
import { type Call, Code, type Operator, RpcError } from '#rpc';
import { Serves } from '#service';
import { DEV_SOURCE } from '../dev/dev-rpc.ts';
import { pageSizeOf } from '../paging.ts';
import { Store } from '../store.ts';
import type { Assessment, Report } from './assessor.ts';
import { type ChangeHead, findChange, HEAD, noSuchChange, type StoredEdit, storedEdits } from './record.ts';
import { Reviewing } from './reviewing.ts';
import { Rollback } from './rollback.ts';
import { Submitting } from './submitting.ts';
import { canSee, changeView, reportView, visibleTo } from './view.ts';

type Detail = Init<typeof proto.ChangeDetailSchema>;

const LONGEST_TEXT = 4000;

@Serves(ChangeService)
export class ChangeRpc {
  constructor(
    private readonly store: Store,
    private readonly submitting: Submitting,
    private readonly reviewing: Reviewing,
    private readonly rollbacks: Rollback,
  ) {}

  async plan(request: proto.PlanRequest, { operator }: Call): Promise<Init<typeof proto.ReportSchema>> {
    requireSource(request.source);
    const { report, proposal } = await this.submitting.plan(request, operator);
    return reportView(report, storedEdits(proposal.edits), operator);
  }

  async apply(request: proto.ApplyRequest, { operator }: Call): Promise<Detail> {
    requireSource(request.source);
    requirePlainText(request);
    return detailOf(await this.submitting.apply(request, operator), operator);
  }

  async listChanges(
    request: proto.ListChangesRequest,
    { operator }: Call,
  ): Promise<Init<typeof proto.ChangePageSchema>> {
    requirePlainText(request);
    const { source, status, awaitingReview, pageToken } = request;
    if (!/^\d{0,9}$/.test(pageToken)) throw invalid('The page token is not one that this list gave.');
    const size = pageSizeOf(request);
    const changes = await this.store.db.change.findMany({
      where: {
        ...visibleTo(operator),
        ...(source && { source }),
        ...(status && { status }),
        ...(awaitingReview && { awaiting: { isEmpty: false } }),
        ...(pageToken && { position: { lte: Number(pageToken) } }),
      },
      orderBy: { position: 'desc' },
      take: size + 1,
      ...HEAD,
    });
    return { changes: changes.slice(0, size).map(changeView), nextPageToken: String(changes[size]?.position ?? '') };
  }

  async getChange({ id, withoutReport }: proto.GetChangeRequest, { operator }: Call): Promise<Detail> {
    const change = await findChange(this.store.db, id);
    if (!canSee(operator, change)) throw noSuchChange(id);
    if (withoutReport) return { change: changeView(change) };
    const { report, edits } = await this.store.db.change.findUniqueOrThrow({ where: { id } });
    return {
      change: changeView(change),
      report: reportView(JSON.parse(report) as Report, JSON.parse(edits) as StoredEdit[], operator),
    };
  }

  async approve(request: proto.ReviewRequest, { operator }: Call): Promise<Init<typeof proto.ChangeSchema>> {
    requirePlainText(request);
    return changeView(await this.reviewing.approve(request, operator));
  }

  async reject(request: proto.ReviewRequest, { operator }: Call): Promise<Init<typeof proto.ChangeSchema>> {
    requirePlainText(request);
    return changeView(await this.reviewing.reject(request, operator));
  }

  async rollback(request: proto.RollbackRequest, { operator }: Call): Promise<Detail> {
    requireSource(request.source);
    requirePlainText(request);
    if (!request.reason.trim()) throw invalid('A rollback needs a reason.');
    return detailOf(await this.rollbacks.run(request, operator), operator);
  }
}

function detailOf({ assessment, change }: { assessment: Assessment; change?: ChangeHead }, operator: Operator): Detail {
  return {
    change: change && changeView(change),
    report: reportView(assessment.report, storedEdits(assessment.proposal.edits), operator),
  };
}

function requireSource(source: string): void {
  const problem = fields.name.safeParse(source).error?.issues[0]?.message;
  if (problem) throw invalid(`The name of a source ${problem}.`);
  if (source === DEV_SOURCE)
    throw invalid(`The source ${DEV_SOURCE} is the folder of mcpbus dev. Choose another name.`);
}

/** PostgreSQL cannot store a NUL. */
function requirePlainText(request: object): void {
  for (const [name, value] of Object.entries(request)) {
    if (typeof value !== 'string' || (value.length <= LONGEST_TEXT && !value.includes('\0'))) continue;
    throw invalid(`The ${name} must be text of at most ${LONGEST_TEXT} characters, with no NUL.`);
  }
}

function invalid(message: string): RpcError {
  return new RpcError(Code.INVALID_ARGUMENT, message);
}
