import { hash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { PrismaPg } from '@prisma/adapter-pg';
import { escapeIdentifier, Pool, type PoolClient } from 'pg';
import type { ServiceContext } from '#service';

/** One service's PostgreSQL schema. End `pool` at shutdown. */
export interface Database {
  /** For `new PrismaClient({ adapter })`. */
  readonly adapter: PrismaPg;
  /** The same connections, for what Prisma cannot say: LISTEN, COPY, set-wise statements on the path of a call. */
  readonly pool: Pool;
}

export interface Store {
  readonly schema: string;
  /** Holds `<name>/migration.sql`; they are applied in the order of their names. */
  readonly migrations: URL;
}

/** Connects to `DATABASE_URL`, and brings the service's schema up to date. */
export async function openDatabase(context: Pick<ServiceContext, 'require' | 'log'>, store: Store): Promise<Database> {
  const pool = new Pool({
    connectionString: context.require('DATABASE_URL'),
    options: `-c search_path=${store.schema} -c timezone=UTC`,
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
  });
  pool.on('error', (error) => context.log.warn({ err: error }, 'a database connection was lost'));
  // A connection that breaks while in use fails its query, and also emits an event that would end the process.
  pool.on('connect', (client) => client.on('error', () => {}));
  const client = await pool.connect();
  try {
    await migrate(client, store);
  } finally {
    client.release(true);
  }
  return { pool, adapter: new PrismaPg(pool, { schema: store.schema }) };
}

/** All or nothing, and one replica at a time. With nothing to apply it needs no right to change the schema. */
async function migrate(client: PoolClient, { schema, migrations }: Store): Promise<void> {
  await client.query('BEGIN');
  await client.query('SELECT pg_advisory_xact_lock(hashtext($1))', [`mcpbus migrate ${schema}`]);
  const {
    rows: [found],
  } = await client.query<{ schema: unknown; history: unknown }>(
    `SELECT to_regnamespace($1) AS schema, to_regclass($1 || '.migrations') AS history`,
    [schema],
  );
  if (!found?.schema) await client.query(`CREATE SCHEMA ${escapeIdentifier(schema)}`);
  if (!found?.history)
    await client.query(
      `CREATE TABLE ${escapeIdentifier(schema)}.migrations (name text PRIMARY KEY, digest text NOT NULL)`,
    );
  // One that this build lacks is passed over: older replicas still restart during a rolling upgrade.
  const { rows: applied } = await client.query<{ name: string; digest: string }>('SELECT name, digest FROM migrations');
  const folders = (await readdir(migrations, { withFileTypes: true })).filter((entry) => entry.isDirectory());
  for (const name of folders.map((folder) => folder.name).sort()) {
    const sql = await readFile(new URL(`${name}/migration.sql`, migrations), 'utf8');
    const digest = hash('sha256', sql.replaceAll('\r\n', '\n'));
    const earlier = applied.find((row) => row.name === name);
    if (earlier?.digest === digest) continue;
    if (earlier) {
      throw new Error(
        `The schema ${schema} was made by a build whose migration ${name} differs from this one's. ` +
          'Run that build, or start on empty data (for "mcpbus dev", another MCPBUS_DATA).',
      );
    }
    await client.query(sql);
    await client.query('INSERT INTO migrations VALUES ($1, $2)', [name, digest]);
  }
  await client.query('COMMIT');
}

/**
 * The migrations beside the `prisma/schema.prisma` of a project, such as `apps/ledger`.
 * They are not compiled, so they are found from the root of the package.
 */
export function migrationsOf(project: string): URL {
  return new URL(`${project}/prisma/migrations/`, import.meta.resolve('#package'));
}
