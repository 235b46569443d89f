import pg from 'pg';
import type { System } from './http.ts';

const SEED = `
  CREATE SCHEMA IF NOT EXISTS acme;
  CREATE TABLE IF NOT EXISTS acme.stock (sku text PRIMARY KEY, name text, on_hand integer, price numeric(10, 2));
  INSERT INTO acme.stock VALUES
    ('BELL-1', 'Brass bell', 1200, 9.00),
    ('WHEEL-28', 'Touring wheel, 28 inch', 85, 150.00),
    ('FRAME-M', 'Steel frame, medium', 0, 450.00)
  ON CONFLICT DO NOTHING`;

/** The warehouse is a table. To need nothing else installed, it borrows the dev stack's database and login. */
export async function startWarehouse(databaseUrl: string): Promise<System & { user: string }> {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  await client.query(SEED).finally(() => client.end());
  const { user = '', password, host, port, database = '' } = client;
  const server = `${host.startsWith('/') ? '127.0.0.1' : host}:${port}`;
  return {
    url: `postgres://${server}/${encodeURIComponent(database)}`,
    user,
    secret: password || 'none',
    stop: async () => {},
  };
}
