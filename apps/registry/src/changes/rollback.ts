import { Injectable } from '@nestjs/common';
import type { RollbackRequest } from '#proto/registry/v1/changes';
import { Code, type Operator, requireRole, RpcError } from '#rpc';
import { Actions } from '../actions.ts';
import { Revisions } from '../catalog/revisions.ts';
import type { Transaction } from '../store.ts';
import { activate } from './activation.ts';
import { type Assessment, Assessor } from './assessor.ts';
import { requirePassed } from './gates.ts';
import { impactOf } from './proposal.ts';
import { type ChangeHead, columnsOf, HEAD, newChangeId } from './record.ts';

/** Takes a source back one approved change. Revocations are not documents, so they stay. */
@Injectable()
export class Rollback {
  constructor(
    private readonly revisions: Revisions,
    private readonly assessor: Assessor,
    private readonly actions: Actions,
  ) {}

  async run(
    { source, reason }: RollbackRequest,
    operator: Operator,
  ): Promise<{ assessment: Assessment; change: ChangeHead }> {
    this.actions.requireRoom();
    const result = await this.revisions.exclusively(async (turn) => {
      const { tx, state } = turn;
      const target = await targetOf(tx, source);
      const desired = (await this.revisions.at(target.revision, tx)).ofSource(source);
      const proposal = this.assessor.propose(state, source, desired);
      requirePassed(
        proposal,
        `The documents that ${source} had at revision ${target.revision} no longer pass the gates.`,
      );
      // It takes effect before any review, so it must not be a way to drop another domain's policy or regain its capability.
      const impact = impactOf(proposal);
      for (const domain of impact.domains) requireRole(operator, 'operator', domain);

      const assessment = await this.assessor.assess(proposal, impact);
      const data = {
        id: newChangeId(),
        source,
        author: operator.name,
        message: reason,
        rollback: true,
        status: 'pending',
      };
      const change = await tx.change.create({ data: { ...data, ...columnsOf(assessment) }, ...HEAD });
      return { assessment, change: await activate(turn, change, proposal.edits, target.previous) };
    });
    await this.actions.recordChange(operator.name, 'rollback', result.change, {
      reason,
      revision: result.change.revision,
    });
    return result;
  }
}

/** The revision to restore, and where a further rollback would go: always back, and never forth again. */
async function targetOf(tx: Transaction, source: string): Promise<{ revision: number; previous: number | null }> {
  const select = { previous: true };
  const last = await tx.change.findFirst({
    where: { source, status: 'active' },
    orderBy: { revision: 'desc' },
    select,
  });
  if (!last?.previous)
    throw new RpcError(Code.FAILED_PRECONDITION, `The source ${source} has no earlier approved revision.`);
  const { previous } = await tx.change.findUniqueOrThrow({ where: { revision: last.previous }, select });
  return { revision: last.previous, previous };
}
