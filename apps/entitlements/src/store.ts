import type { OnApplicationShutdown } from '@nestjs/common';
import { type Database, migrationsOf, openDatabase } from '#database';
import type { ServiceContext } from '#service';
import { type Prisma, PrismaClient } from './gen/client.ts';

const TURN_TIMEOUT_MS = 60_000;

export class Store implements OnApplicationShutdown {
  readonly prisma: PrismaClient;

  private constructor(private readonly database: Database) {
    this.prisma = new PrismaClient({ adapter: database.adapter });
  }

  static async open(context: ServiceContext): Promise<Store> {
    const migrations = migrationsOf('apps/entitlements');
    return new Store(await openDatabase(context, { schema: 'entitlements', migrations }));
  }

  /** A transaction that has `subject` to itself, among all replicas. */
  inTurn<T>(subject: string, work: (transaction: Prisma.TransactionClient) => Promise<T>): Promise<T> {
    return this.prisma.$transaction(
      async (transaction) => {
        await transaction.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${`mcpbus entitlements ${subject}`}))`;
        return work(transaction);
      },
      { timeout: TURN_TIMEOUT_MS, maxWait: TURN_TIMEOUT_MS },
    );
  }

  async onApplicationShutdown(): Promise<void> {
    await this.database.pool.end();
  }
}
