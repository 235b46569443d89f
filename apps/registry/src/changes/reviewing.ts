import { Injectable } from '@nestjs/common';
import type { ReviewRequest } from '#proto/registry/v1/changes';
import { Code, holds, type Operator, RpcError } from '#rpc';
import { Actions } from '../actions.ts';
import { Revisions, type Turn } from '../catalog/revisions.ts';
import { Activation } from './activation.ts';
import { isAuthor } from './authors.ts';
import { Rebasing } from './rebasing.ts';
import { type ChangeHead, findChange, noSuchChange, updateChange } from './record.ts';
import { canSee } from './view.ts';

/** Approval and rejection. A rollback is active before its review, which only clears its flag. */
@Injectable()
export class Reviewing {
  constructor(
    private readonly revisions: Revisions,
    private readonly rebasing: Rebasing,
    private readonly activation: Activation,
    private readonly actions: Actions,
  ) {}

  async approve({ id, comment, basis }: ReviewRequest, operator: Operator): Promise<ChangeHead> {
    this.actions.requireRoom();
    const { change, domains } = await this.revisions.exclusively(async (turn) => {
      const found = await findVisible(turn, id, operator);
      requireAwaitingReview(found);
      if (isAuthor(operator, found))
        throw denied(`${operator.name} is an author of ${id}, so someone else must review it.`);
      const domains = reviewedDomains(operator, found.awaiting);
      if (basis && basis !== found.basis) throw refused(`${id} has changed since you saw it. Look at it again.`);

      const { change, holds } = found.rollback
        ? { change: found, holds: true }
        : await this.rebasing.rebase(turn, found);
      if (!holds) return { change };
      const awaiting = change.awaiting.filter((domain) => !domains.includes(domain));
      const reviews = { create: { reviewer: operator.name, approved: true, domains, basis: change.basis, comment } };
      const isComplete = awaiting.length === 0 && !change.rollback;
      const status = isComplete ? ({ status: 'approved', note: '' } as const) : {};
      return { change: await updateChange(turn.tx, id, { awaiting, reviews, ...status }), domains };
    });
    // Thrown only now, because the change's new report had to be committed.
    if (!domains) throw refused(`${id} was not approved. ${change.note}`);
    await this.actions.recordChange(operator.name, 'approve', change, { for: domains, comment });
    return change.status === 'approved' ? this.activation.attempt(change) : change;
  }

  async reject({ id, comment }: ReviewRequest, operator: Operator): Promise<ChangeHead> {
    this.actions.requireRoom();
    const change = await this.revisions.exclusively(async (turn) => {
      const found = await findVisible(turn, id, operator);
      if (found.status !== 'approved') requireAwaitingReview(found);
      const withdraws = isAuthor(operator, found);
      if (withdraws && found.rollback)
        throw denied(`${operator.name} made this rollback, so someone else must review it.`);
      const domains = withdraws ? [] : reviewedDomains(operator, found.domains);
      const reviews = { create: { reviewer: operator.name, approved: false, domains, basis: found.basis, comment } };
      const outcome = found.rollback
        ? { note: `${operator.name} objects to this rollback. It stands until the source is applied again.` }
        : ({ status: 'rejected', note: `${withdraws ? 'Withdrawn' : 'Rejected'} by ${operator.name}.` } as const);
      return updateChange(turn.tx, id, { awaiting: [], reviews, ...outcome });
    });
    await this.actions.recordChange(operator.name, 'reject', change, { comment });
    return change;
  }
}

async function findVisible({ tx }: Turn, id: string, operator: Operator): Promise<ChangeHead> {
  const change = await findChange(tx, id);
  if (!canSee(operator, change)) throw noSuchChange(id);
  return change;
}

function requireAwaitingReview({ id, status, note, awaiting }: ChangeHead): void {
  if (awaiting.length === 0) throw refused(`${id} is ${status}, and waits for no review. ${note}`.trim());
}

function reviewedDomains(operator: Operator, domains: string[]): string[] {
  const reviewed = domains.filter((domain) => holds(operator, 'reviewer', domain));
  if (reviewed.length > 0) return reviewed;
  throw denied(
    `It needs a reviewer of ${domains.join(' or ').replace('*', 'every domain')}, and ${operator.name} is none.`,
  );
}

const denied = (message: string): RpcError => new RpcError(Code.PERMISSION_DENIED, message);
const refused = (message: string): RpcError => new RpcError(Code.FAILED_PRECONDITION, message);
