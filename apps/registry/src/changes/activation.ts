import { Injectable, type OnModuleInit } from '@nestjs/common';
import { ServiceContext } from '#service';
import { Actions, REGISTRY } from '../actions.ts';
import { Revisions, type Turn } from '../catalog/revisions.ts';
import type { Edit } from '../catalog/state.ts';
import { Store } from '../store.ts';
import { HealthGate } from './health-gate.ts';
import { Rebasing } from './rebasing.ts';
import { type ChangeHead, editsOf, findChange, HEAD, OPEN, updateChange } from './record.ts';

const RETRY_INTERVAL_MS = 5000;
/** Nobody expects a change to go live long after they approved it. */
const APPROVAL_LASTS_MS = 3_600_000;

/** Takes an approved change live. One that waits for its backend, or whose replica died, is tried again by any replica. */
@Injectable()
export class Activation implements OnModuleInit {
  readonly #attempts = new Map<string, Promise<ChangeHead>>();

  constructor(
    private readonly store: Store,
    private readonly revisions: Revisions,
    private readonly rebasing: Rebasing,
    private readonly health: HealthGate,
    private readonly actions: Actions,
    private readonly context: ServiceContext,
  ) {}

  onModuleInit(): void {
    const { log, until } = this.context;
    const timer = setInterval(() => {
      this.#retry().catch((error: unknown) => log.warn({ err: error }, 'an approved change could not be activated'));
    }, RETRY_INTERVAL_MS);
    until.onCancel(() => clearInterval(timer));
  }

  attempt(change: ChangeHead): Promise<ChangeHead> {
    const { id } = change;
    if (!this.#attempts.has(id))
      this.#attempts.set(
        id,
        this.#attempt(change).finally(() => this.#attempts.delete(id)),
      );
    return this.#attempts.get(id)!;
  }

  async #attempt(approved: ChangeHead): Promise<ChangeHead> {
    const edits = await this.store.write(async (tx) => {
      const isStillApproved = isSameApproval(await findChange(tx, approved.id), approved);
      return isStillApproved ? editsOf(tx, approved) : [];
    });
    const problems = await this.health.problems(edits, (await this.revisions.latest()).next(edits));
    let isMine = false;
    const change = await this.revisions.exclusively(async (turn) => {
      const found = await findChange(turn.tx, approved.id);
      if (!isSameApproval(found, approved)) return found;
      const { change, holds } = await this.rebasing.rebase(turn, found);
      if (!holds) return change;
      if (problems.length > 0 || hasLapsed(change)) return wait(turn, change, problems);
      isMine = true;
      return activate(turn, change, edits, await lastRevisionOf(turn, change.source));
    });
    if (isMine) await this.actions.recordChange(REGISTRY, 'activate', change, { revision: change.revision });
    return change;
  }

  async #retry(): Promise<void> {
    const approved = await this.store.db.change.findMany({ where: { status: 'approved' }, ...HEAD });
    await Promise.all(approved.map((change) => this.attempt(change)));
  }
}

/** Makes a change the next revision, and closes the open changes of its source that came before it. */
export async function activate(
  turn: Turn,
  change: ChangeHead,
  edits: readonly Edit[],
  previous: number | null,
): Promise<ChangeHead> {
  const { tx, state, commit } = turn;
  const next = state.next(edits);
  await commit(next, edits);
  await tx.change.updateMany({
    where: { source: change.source, status: { in: OPEN }, position: { lt: change.position } },
    data: {
      status: 'superseded',
      awaiting: [],
      note: `The later change ${change.id} is active.`,
      updatedAt: new Date(),
    },
  });
  return updateChange(tx, change.id, { status: 'active', note: '', revision: next.revision, previous });
}

async function lastRevisionOf({ tx }: Turn, source: string): Promise<number | null> {
  return (await tx.change.aggregate({ where: { source }, _max: { revision: true } }))._max.revision;
}

function isSameApproval(change: ChangeHead, approved: ChangeHead): boolean {
  return change.status === 'approved' && change.basis === approved.basis;
}

function hasLapsed({ reviews }: ChangeHead): boolean {
  return Date.now() - reviews.at(-1)!.createdAt.getTime() > APPROVAL_LASTS_MS;
}

function wait({ tx }: Turn, change: ChangeHead, problems: string[]): Promise<ChangeHead> {
  const note = problems.slice(0, 20).join('\n').replaceAll('\0', '');
  if (!hasLapsed(change)) return updateChange(tx, change.id, { note });
  return updateChange(tx, change.id, {
    status: 'refused',
    note: `It could not go live within an hour of its approval.\n${note}`.trim(),
  });
}
