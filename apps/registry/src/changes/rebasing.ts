import { Injectable } from '@nestjs/common';
import { Revisions, type Turn } from '../catalog/revisions.ts';
import { Assessor } from './assessor.ts';
import { isError } from './gates.ts';
import { impactOf, type Proposal } from './proposal.ts';
import { type ChangeHead, columnsOf, editsOf, updateChange } from './record.ts';

/** The change as it now stands, and whether its reviews still hold. */
export interface Rebased {
  readonly change: ChangeHead;
  readonly holds: boolean;
}

/** Carries an open change over to the active state. */
@Injectable()
export class Rebasing {
  constructor(
    private readonly revisions: Revisions,
    private readonly assessor: Assessor,
  ) {}

  /** Afterwards the change is closed, or its edits apply to the turn's state and pass the gates there. */
  async rebase(turn: Turn, change: ChangeHead): Promise<Rebased> {
    const { tx, state } = turn;
    if (change.base === state.revision) return { change, holds: true };
    const proposal = await this.#proposeAgain(turn, change);
    const settle = async (data: Parameters<typeof updateChange>[2], holds = false): Promise<Rebased> => ({
      change: await updateChange(tx, change.id, data),
      holds,
    });

    if (proposal.edits.length === 0) {
      return settle({ status: 'superseded', awaiting: [], note: 'Its documents are active already.' });
    }
    const impact = proposal.passed ? impactOf(proposal) : undefined;
    if (impact?.basis === change.basis) return settle({ base: state.revision }, true);

    const assessment = await this.assessor.assess(await this.assessor.withVersionGate(proposal), impact);
    const error = assessment.report.findings.find(isError);
    if (error) {
      const note = `The catalog has moved, and it no longer passes the gates. ${error.document}: ${error.message}`;
      return settle({ status: 'refused', awaiting: [], note, report: JSON.stringify(assessment.report) });
    }
    const note = 'The catalog has moved in a way that bears on it, so it went back for review.';
    return settle({ status: 'pending', note, ...columnsOf(assessment) });
  }

  /** A change asks for a whole state of its source: that of its base, with its edits. */
  async #proposeAgain({ tx, state }: Turn, change: ChangeHead): Promise<Proposal> {
    const { source, base } = change;
    const sourceHasMoved = (await tx.change.count({ where: { source, revision: { gt: base } } })) > 0;
    const start = sourceHasMoved ? await this.revisions.at(base, tx) : state;
    return this.assessor.propose(state, source, start.next(await editsOf(tx, change)).ofSource(source));
  }
}
