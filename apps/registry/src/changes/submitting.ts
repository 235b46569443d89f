import { Injectable } from '@nestjs/common';
import type { ApplyRequest, PlanRequest } from '#proto/registry/v1/changes';
import { type Operator, requireRole } from '#rpc';
import { Actions } from '../actions.ts';
import { Revisions } from '../catalog/revisions.ts';
import { homeOf } from '../catalog/state.ts';
import { SIDES } from '../impact/relations.ts';
import { Store } from '../store.ts';
import { type Assessment, Assessor } from './assessor.ts';
import { authorDomainsOf, requireOwner } from './owners.ts';
import type { Proposal } from './proposal.ts';
import { type ChangeHead, columnsOf, HEAD, newChangeId, OPEN } from './record.ts';
import { readSubmission } from './submission.ts';

/** Takes documents as far as review. Nothing here changes the catalog, or contacts a backend. */
@Injectable()
export class Submitting {
  constructor(
    private readonly store: Store,
    private readonly revisions: Revisions,
    private readonly assessor: Assessor,
    private readonly actions: Actions,
  ) {}

  async plan(
    { source, documentsJson }: Pick<PlanRequest, 'source' | 'documentsJson'>,
    operator: Operator,
  ): Promise<Assessment> {
    const state = await this.revisions.latest();
    await requireOwner(this.store.db, state, source, operator);
    const desired = readSubmission(source, documentsJson, state, this.assessor.limits);
    const proposal = await this.assessor.withVersionGate(this.assessor.propose(state, source, desired));
    return this.assessor.assess(proposal);
  }

  async apply(request: ApplyRequest, operator: Operator): Promise<{ assessment: Assessment; change?: ChangeHead }> {
    const assessment = await this.plan(request, operator);
    const { proposal } = assessment;
    for (const domain of homesOf(proposal)) requireRole(operator, 'author', domain);
    if (!proposal.passed || proposal.edits.length === 0) return { assessment };
    this.actions.requireRoom();

    const { source, message, commit, commitAuthor } = request;
    const id = newChangeId();
    const who = { source, author: operator.name, commitAuthor };
    const change = await this.store.write(async (tx) => {
      // A CI job that runs again finds its change, with the approvals that it has so far.
      const open = await tx.change.findFirst({
        where: { ...who, basis: assessment.basis, status: { in: OPEN } },
        ...HEAD,
      });
      const data = {
        id,
        ...who,
        authorDomains: authorDomainsOf(operator),
        message,
        commit,
        status: 'pending',
        ...columnsOf(assessment),
      };
      return open ?? tx.change.create({ data, ...HEAD });
    });
    if (change.id === id)
      await this.actions.recordChange(operator.name, 'apply', change, { message, commit, commitAuthor });
    return { assessment, change };
  }
}

/** The domains whose own Backends and Capabilities are edited. Subscribing to a domain needs its review, but no role in it. */
function homesOf(proposal: Proposal): Set<string> {
  const homes = SIDES.flatMap((side) =>
    proposal.edits.flatMap((edit) => (edit[side] && homeOf(edit[side].document, proposal[side].catalog)) ?? []),
  );
  return new Set(homes);
}
