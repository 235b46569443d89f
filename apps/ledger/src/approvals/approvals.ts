import type { Message, MessageInitShape } from '@bufbuild/protobuf';
import { parseJson } from '#json';
import {
  type ApprovalSchema,
  ApprovalService,
  type DecideApprovalRequest,
  type GetApprovalRequest,
  type ListApprovalsRequest,
} from '#proto/ledger/v1/approvals';
import { type Call, Code, domainsOf, type Operator, RpcError } from '#rpc';
import { Serves } from '#service';
import type { Approval, Prisma } from '../gen/client.ts';
import { Store } from '../store/store.ts';
import { idAfter, isUuid, pageSizeOf, storable, within } from '../store/values.ts';
import { actionEntry } from '../trail/entry.ts';
import { Journal } from '../trail/journal.ts';
import { Reader } from '../trail/reader.ts';
import { identicalCalls } from './identical-calls.ts';
import { type Contents, type Request, statusOf, type Vote } from './request.ts';
import { type Ballot, isSatisfied, mayDecide, obstacleTo, rulesFor } from './voting.ts';

type View = Exclude<MessageInitShape<typeof ApprovalSchema>, Message>;
type Row = Omit<Approval, 'contents'>;

const REASON_LENGTH = 1000;
const STANDING = `SELECT status, votes, expires_at AS "expiresAt" FROM approvals WHERE id = $1`;
const VOTE = `UPDATE approvals SET status = $2, votes = $3, reason = $4, expires_at = $5 WHERE id = $1`;

@Serves(ApprovalService)
export class Approvals {
  constructor(
    private readonly store: Store,
    private readonly journal: Journal,
    private readonly reader: Reader,
  ) {}

  async list(
    request: ListApprovalsRequest,
    { operator }: Call,
  ): Promise<{ approvals: View[]; nextPageToken?: string }> {
    const take = pageSizeOf(request);
    const rows = await this.store.prisma.approval.findMany({
      where: {
        ...having(request.status),
        ...visibleTo(operator),
        client: storable(request.client) || undefined,
        id: idAfter(request),
      },
      omit: { contents: true },
      orderBy: { id: 'desc' },
      take,
    });
    return { approvals: rows.map((row) => viewOf(row, operator)), nextPageToken: rows[take - 1]?.id };
  }

  async get({ id }: Pick<GetApprovalRequest, 'id'>, { operator }: Call): Promise<View> {
    const row = await this.#find(id, operator);
    const contents = row.contents ? (parseJson(row.contents) as unknown as Contents) : undefined;
    const shown = !row.restricted || mayDecide(operator, ballotOf(row)) ? contents : undefined;
    return {
      ...viewOf(row, operator),
      argumentsJson: shown && JSON.stringify(shown.arguments),
      factsJson: shown && JSON.stringify(shown.facts),
      identicalCalls: await identicalCalls(this.store, this.reader, row, contents),
    };
  }

  approve(request: DecideApprovalRequest, { operator }: Call): Promise<View> {
    return this.#vote(request, operator, true);
  }

  reject(request: DecideApprovalRequest, { operator }: Call): Promise<View> {
    return this.#vote(request, operator, false);
  }

  async #vote({ id, reason }: DecideApprovalRequest, operator: Operator, approves: boolean): Promise<View> {
    if (reason.length > REASON_LENGTH)
      throw new RpcError(Code.INVALID_ARGUMENT, `A reason has at most ${REASON_LENGTH} characters.`);
    const found = await this.#find(id, operator);
    return this.store.transaction(async (tx) => {
      tx.lock('writes');
      const row = { ...found, ...(await tx.read<Pick<Row, 'status' | 'votes' | 'expiresAt'>>(STANDING, [id]))[0] };
      const obstacle = obstacleTo(operator, approves, ballotOf(row));
      if (obstacle)
        throw new RpcError(statusOf(row) === 'pending' ? Code.PERMISSION_DENIED : Code.FAILED_PRECONDITION, obstacle);

      const next = afterVote(row, operator, approves, reason);
      tx.write(VOTE, [id, next.status, next.votes, next.reason, next.expiresAt]);
      const action = approves ? 'approval.approve' : 'approval.reject';
      const details = { client: row.client, user: row.user, capability: row.capability, status: next.status, reason };
      await this.journal.append(tx, [
        actionEntry({ operator: operator.name, action, target: id, domain: row.domain, details }),
      ]);
      return viewOf(next, operator);
    });
  }

  async #find(id: string, operator: Operator): Promise<Approval> {
    const row = isUuid(id) && (await this.store.prisma.approval.findFirst({ where: { id, ...visibleTo(operator) } }));
    if (!row) throw new RpcError(Code.NOT_FOUND, `There is no approval ${id} in your domains.`);
    return row;
  }
}

/** A decision starts the request's lifetime again, so that one made at the last minute can still be used. */
function afterVote(row: Row, operator: Operator, approves: boolean, reason: string): Row {
  const { request, votes: earlier } = ballotOf(row);
  const now = new Date();
  const vote = {
    operator: operator.name,
    approves,
    time: now.toISOString(),
    reason,
    rules: rulesFor(operator, request.rules),
  };
  const votes = [...earlier, vote];
  const voted = { ...row, votes: JSON.stringify(votes) };
  const expiresAt = new Date(now.getTime() + request.lifetimeMs);
  if (!approves) return { ...voted, status: 'rejected', reason: storable(reason, REASON_LENGTH), expiresAt };
  return isSatisfied(request.rules, votes) ? { ...voted, status: 'approved', expiresAt } : voted;
}

function ballotOf(row: Row): Ballot {
  return {
    status: statusOf(row),
    domain: row.domain,
    request: JSON.parse(row.request) as Request,
    votes: JSON.parse(row.votes) as Vote[],
  };
}

function viewOf(row: Row, operator: Operator): View {
  const ballot = ballotOf(row);
  const { client, user, version, risk, decision, correlation, rules } = ballot.request;
  return {
    id: row.id,
    status: ballot.status,
    client,
    user: user ?? '',
    capability: row.capability,
    version,
    domain: row.domain,
    risk,
    decision,
    correlation,
    requestedAt: row.requestedAt.toISOString(),
    expiresAt: row.expiresAt.toISOString(),
    rules: rules.map((rule) => ({ ...rule, by: [...rule.by] })),
    votes: [...ballot.votes],
    reason: row.reason,
    obstacle: obstacleTo(operator, true, ballot),
  };
}

function visibleTo(operator: Operator): Prisma.ApprovalWhereInput {
  return { domain: within(domainsOf(operator, 'approver', 'auditor')) };
}

function having(status: string): Prisma.ApprovalWhereInput {
  const now = new Date();
  if (status === 'expired') return { status: { in: ['pending', 'approved'] }, expiresAt: { lte: now } };
  if (status === 'pending' || status === 'approved') return { status, expiresAt: { gt: now } };
  return { status: storable(status) || undefined };
}
