import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, escapeIdentifier, escapeLiteral } from 'pg';
import { pino } from 'pino';
import { migrationsOf, openDatabase, type Store } from '#database';
import { print } from '../output.ts';

/** Each service's role owns that service's schema, and has no right to any other. Running it again changes nothing. */
export async function migrate(folder: string): Promise<void> {
  const urlOf = (name: string): string => readFileSync(join(folder, name), 'utf8').trim();
  // Kubernetes keeps its own entries, which begin with a dot, beside a Secret's keys.
  const services = readdirSync(folder).filter((name) => name !== 'admin' && !name.startsWith('.'));
  const stores = services.map((service) => ({ service, url: urlOf(service), store: storeOf(service) }));
  const admin = new Client({ connectionString: urlOf('admin') });
  await admin.connect();
  try {
    for (const { service, url, store } of stores) {
      await grantSchema(admin, new URL(url), store.schema);
      const { pool } = await openDatabase({ require: () => url, log: pino({ level: 'silent' }) }, store);
      await pool.end();
      print(`${service}: schema ${store.schema} is up to date`);
    }
  } finally {
    await admin.end();
  }
}

function storeOf(service: string): Store {
  const migrations = migrationsOf(service.startsWith('fabric-') ? 'libs/fabric' : `apps/${service}`);
  if (!existsSync(migrations))
    throw new Error(`${service} is no service that stores data. Remove that file, or correct its name.`);
  return { schema: service.replaceAll('-', '_'), migrations };
}

async function grantSchema(admin: Client, { username, password }: URL, schema: string): Promise<void> {
  const name = decodeURIComponent(username);
  const role = escapeIdentifier(name);
  const { rowCount } = await admin.query('SELECT FROM pg_roles WHERE rolname = $1', [name]);
  if (rowCount === 0) {
    await admin.query(`CREATE ROLE ${role} LOGIN PASSWORD ${escapeLiteral(decodeURIComponent(password))}`);
    // The administrator of a managed database is no superuser, and may give a schema only to a role that it is in.
    await admin.query(`GRANT ${role} TO CURRENT_USER`);
  }
  await admin.query(`CREATE SCHEMA IF NOT EXISTS ${escapeIdentifier(schema)} AUTHORIZATION ${role}`);
}
