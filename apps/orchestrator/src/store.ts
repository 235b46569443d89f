import type { OnApplicationShutdown } from '@nestjs/common';
import type { Pool } from 'pg';
import { migrationsOf, openDatabase } from '#database';
import type { ServiceContext } from '#service';
import { PrismaClient } from './gen/client.ts';

export const SCHEMA = 'orchestrator';

export class Store implements OnApplicationShutdown {
  private constructor(
    readonly prisma: PrismaClient,
    readonly pool: Pool,
  ) {}

  static async open(context: ServiceContext): Promise<Store> {
    const migrations = migrationsOf('apps/orchestrator');
    const { adapter, pool } = await openDatabase(context, { schema: SCHEMA, migrations });
    return new Store(new PrismaClient({ adapter }), pool);
  }

  async onApplicationShutdown(): Promise<void> {
    await this.pool.end();
  }
}
