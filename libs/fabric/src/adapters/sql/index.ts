import { LRUCache } from 'lru-cache';
import { callOf, isWrite, parseSqlStatement, sqlDialectOf, type BackendOf } from '#documents';
import type { JsonObject } from '#json';
import type { Credential } from '../../credentials/credential.ts';
import type { Attempt, OpenAdapter } from '../adapter.ts';
import type { Database, Server, Table } from './driver.ts';
import { openMysql } from './mysql.ts';
import { openPostgres } from './postgres.ts';
import { inTransaction, Refusal } from './transaction.ts';

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/;

export const openSql: OpenAdapter<'sql'> = (backend) => {
  const dialect = sqlDialectOf(backend.url);
  const open = dialect === 'postgres' ? openPostgres : openMysql;
  /** By credential; two, so that calls in flight outlast a rotated password. */
  const databases = new LRUCache<string, Database>({ max: 2, dispose: (old) => void old.close().catch(() => {}) });
  const databaseFor = ({ credential }: Attempt) => {
    const key = JSON.stringify([credential.login, credential.headers, credential.tls]);
    if (!databases.has(key)) databases.set(key, open(serverOf(backend, credential)));
    return databases.get(key)!;
  };

  return {
    prepare(capability) {
      const { statement, maxRows } = callOf('sql', capability);
      const { text, parameters } = parseSqlStatement(statement, dialect);
      const writes = isWrite(capability);
      return async ({ args }, attempt) => {
        const values = parameters.map((name) => (Object.hasOwn(args, name) ? args[name]! : null));
        try {
          const value = await inTransaction(databaseFor(attempt), !writes, attempt, async (session) =>
            resultOf(await session[writes ? 'write' : 'read'](text, values, maxRows + 1), maxRows, writes),
          );
          return { kind: 'value', value };
        } catch (error) {
          if (error instanceof Refusal) return { kind: 'error', text: error.message };
          throw error;
        }
      };
    },
    probe: (attempt) => inTransaction(databaseFor(attempt), true, attempt, async () => {}),
    async close() {
      await Promise.allSettled([...databases.values()].map((database) => database.close()));
    },
  };
};

function serverOf({ url, tls, connections }: BackendOf<'sql'>, credential: Credential): Server {
  const { hostname, port, username, pathname } = new URL(url);
  const host = hostname.replace(/^\[|\]$/g, '');
  return {
    host,
    port: Number(port) || undefined,
    database: decodeURIComponent(pathname.slice(1)),
    user: credential.login?.username ?? (decodeURIComponent(username) || 'mcpbus'),
    password: credential.login?.password ?? credential.headers.authorization?.replace(/^Bearer /, '') ?? '',
    tls: (tls ?? (credential.tls !== undefined || !LOOPBACK.test(host))) ? { ...credential.tls } : undefined,
    connections,
  };
}

function resultOf({ columns, rows, rowCount, insertId }: Table, maxRows: number, writes: boolean): JsonObject {
  const twice = columns.find((name, at) => columns.indexOf(name) !== at);
  if (twice !== undefined) throw new Refusal(`The statement gives two columns named "${twice}"; one needs an alias.`);
  const kept = rows.slice(0, maxRows).map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at]!])));
  const result = { rows: kept, rowCount: writes ? rowCount : kept.length, truncated: rows.length > maxRows };
  return insertId === undefined ? result : { ...result, insertId };
}
