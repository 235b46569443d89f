import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Code, Feed, RpcError } from '#rpc';
import type { Revision } from '../gen/client.ts';
import { Store, type Transaction } from '../store.ts';
import { type Edit, State, storedEntry } from './state.ts';

/** The registry while nothing else can change it. */
export interface Turn {
  readonly tx: Transaction;
  readonly state: State;
  /** Makes `next` the active state when the turn ends. It must be `state.next(edits)`. */
  readonly commit: (next: State, edits: readonly Edit[]) => Promise<void>;
}

/** The history of the catalog, and its active state. */
@Injectable()
export class Revisions implements OnModuleInit {
  readonly feed = new Feed<State>();

  constructor(private readonly store: Store) {}

  async onModuleInit(): Promise<void> {
    this.store.onWrite(() => this.latest());
    await this.latest();
  }

  /** The active state as this replica last saw it. */
  get held(): State {
    return this.feed.value ?? State.EMPTY;
  }

  /** The active state as the database has it now. */
  async latest(db: Transaction = this.store.db): Promise<State> {
    const newest = await db.revision.findFirst({ orderBy: { number: 'desc' } });
    this.#publish(newest && newest.number > this.held.revision ? await advance(db, this.held, newest) : this.held);
    return this.held;
  }

  async at(number: number, db: Transaction = this.store.db): Promise<State> {
    if (number === this.held.revision) return this.held;
    if (number === 0) return State.EMPTY;
    const revision = await db.revision.findUnique({ where: { number } });
    if (!revision) throw new RpcError(Code.NOT_FOUND, `There is no revision ${number}.`);
    return advance(db, State.EMPTY, revision);
  }

  async atTime(time: Date): Promise<State> {
    const { _max } = await this.store.db.revision.aggregate({
      where: { createdAt: { lte: time } },
      _max: { number: true },
    });
    return this.at(_max.number ?? 0);
  }

  /** Runs `work` on the active state, with every other writer kept out. All that it writes lands together or not at all. */
  async exclusively<Result>(work: (turn: Turn) => Promise<Result>): Promise<Result> {
    let committed: State | undefined;
    const result = await this.store.write(async (tx) =>
      work({
        tx,
        state: await this.latest(tx),
        commit: (next, edits) => save(tx, (committed = next), edits),
      }),
    );
    if (committed) this.#publish(committed);
    return result;
  }

  #publish(state: State): void {
    if (state.revision > (this.feed.value?.revision ?? -1)) this.feed.publish(state);
  }
}

/** Reads only what differs between a state and a later revision. */
async function advance(db: Transaction, from: State, { number, quarantined }: Revision): Promise<State> {
  const since = { gt: from.revision, lte: number };
  const removed = await db.storedDocument.findMany({
    where: { addedIn: { lte: from.revision }, removedIn: since },
    select: { id: true },
  });
  const added = await db.storedDocument.findMany({
    where: { addedIn: since, OR: [{ removedIn: null }, { removedIn: { gt: number } }] },
    orderBy: { position: 'asc' },
  });
  return from.next([...removed, ...added.map((row) => ({ id: row.id, after: storedEntry(row) }))], quarantined, number);
}

async function save(tx: Transaction, { revision, quarantined }: State, edits: readonly Edit[]): Promise<void> {
  const ended = edits.filter(({ before }) => before).map(({ id }) => id);
  const added = edits.flatMap(({ after }) => after ?? []);
  await tx.revision.create({ data: { number: revision, quarantined: [...quarantined] } });
  await tx.$executeRaw`UPDATE documents SET removed_in = ${revision} WHERE removed_in IS NULL AND id = ANY(${ended})`;
  await tx.storedDocument.createMany({
    data: added.map(({ id, source, json }) => ({ id, source, json, addedIn: revision })),
  });
}
