import { on } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { OnApplicationShutdown } from '@nestjs/common';
import { type Database, migrationsOf, openDatabase } from '#database';
import type { ServiceContext } from '#service';
import { type Prisma, PrismaClient } from './gen/client.ts';

export type Transaction = Prisma.TransactionClient;

const CHANNEL = 'mcpbus_registry';
const LONGEST_WRITE_MS = 120_000;
const RELISTEN_DELAY_MS = 500;
/** A connection can die without a word, and take its notifications with it. */
const LOOK_ANYWAY_MS = 10_000;

/** The registry's schema, which all its replicas share. They write one at a time, and each hears of every write. */
export class Store implements OnApplicationShutdown {
  readonly db: PrismaClient;
  #lastWrite: Promise<unknown> = Promise.resolve();
  readonly #listeners = new Set<() => Promise<unknown>>();

  private constructor(
    private readonly database: Database,
    private readonly context: ServiceContext,
  ) {
    this.db = new PrismaClient({ adapter: database.adapter });
    const timer = setInterval(() => this.#notify(), LOOK_ANYWAY_MS);
    context.until.onCancel(() => clearInterval(timer));
    void this.#listen();
  }

  static async open(context: ServiceContext): Promise<Store> {
    const migrations = migrationsOf('apps/registry');
    return new Store(await openDatabase(context, { schema: 'registry', migrations }), context);
  }

  /** Runs `work` in a transaction, while no other replica writes. */
  write<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    const locked = async (tx: Transaction): Promise<Result> => {
      // A frozen replica must not keep the lock.
      await tx.$executeRaw`SELECT set_config('idle_in_transaction_session_timeout', ${String(LONGEST_WRITE_MS)}, true)`;
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${CHANNEL})), pg_notify(${CHANNEL}, '')`;
      return work(tx);
    };
    // Writes queue here, or they would each hold a connection while they wait.
    const result = this.#lastWrite.then(() =>
      this.db.$transaction(locked, { maxWait: 10_000, timeout: LONGEST_WRITE_MS }),
    );
    this.#lastWrite = result.catch(() => {});
    return result;
  }

  /** Calls `listener` after a write by any replica, and sometimes for no reason. */
  onWrite(listener: () => Promise<unknown>): void {
    this.#listeners.add(listener);
  }

  async onApplicationShutdown(): Promise<void> {
    await this.#lastWrite;
    await this.database.pool.end();
  }

  #notify(): void {
    for (const listener of this.#listeners) listener().catch((error: unknown) => this.#report(error));
  }

  async #listen(): Promise<void> {
    while (!this.context.until.cancelled) {
      await this.#listenUntilLost().catch((error: unknown) => this.#report(error));
      await sleep(RELISTEN_DELAY_MS, undefined, { ref: false });
    }
  }

  async #listenUntilLost(): Promise<void> {
    const client = await this.database.pool.connect();
    try {
      const notifications = on(client, 'notification', { signal: this.context.until.signal, close: ['end'] });
      await client.query(`LISTEN ${CHANNEL}`);
      this.#notify();
      for await (const _ of notifications) this.#notify();
    } finally {
      client.release(true);
    }
  }

  #report(error: unknown): void {
    if (!this.context.until.cancelled) this.context.log.warn({ err: error }, 'the database could not be followed');
  }
}
