import type { Duplex } from 'node:stream';
import type { Json } from '#json';
import type { TlsMaterial } from '../../credentials/credential.ts';

export interface Server {
  host: string;
  port: number | undefined;
  database: string;
  user: string;
  password: string;
  tls: TlsMaterial | undefined;
  connections: number;
}

export interface Table {
  columns: string[];
  /** At most one more than was asked for. */
  rows: Json[][];
  /** How many rows a write touched. */
  rowCount: number;
  insertId?: Json;
}

/** One connection, lent for one transaction. */
export interface Session {
  readonly socket: Duplex;
  begin(readOnly: boolean, timeoutMs: number): Promise<unknown>;
  /** Stops the server once it has `limit` rows, which may close the connection. */
  read(text: string, values: Json[], limit: number): Promise<Table>;
  /** Runs to its end, however many rows it gives. */
  write(text: string, values: Json[], limit: number): Promise<Table>;
  end(how: 'COMMIT' | 'ROLLBACK'): Promise<unknown>;
  /** Gives it back to the pool, unless its socket was destroyed. */
  release(): void;
}

export interface Database {
  connect(): Promise<Session>;
  /** The server's own word that a statement failed, as opposed to a connection. */
  isRefusal(error: unknown): error is Error;
  close(): Promise<void>;
}

export const CONNECT_TIMEOUT_MS = 5000;
