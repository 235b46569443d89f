import type { Client, PoolClient, QueryResultRow } from 'pg';

/** Each makes its holders take turns, across replicas. Whoever needs two takes them in this order. */
const LOCKS = { closing: 1, writes: 2, chain: 3 };
/** "ledg", to stay clear of other users of advisory locks. */
const LOCK_SPACE = 0x6c656467;

const statementNames = new Map<string, string>();

/** Statements are prepared once, and those of one tick share a round trip. They run in the order given. */
export class Transaction {
  readonly #sent: Promise<unknown>[] = [];
  #corked = false;

  constructor(private readonly client: PoolClient) {
    this.write('BEGIN');
  }

  lock(name: keyof typeof LOCKS): void {
    this.write(`SELECT pg_advisory_xact_lock(${LOCK_SPACE}, ${LOCKS[name]})`);
  }

  read<Row extends QueryResultRow>(text: string, values?: unknown[]): Promise<Row[]> {
    if (!statementNames.has(text)) statementNames.set(text, `ledger_${statementNames.size}`);
    this.#cork();
    const rows = this.client.query<Row>({ name: statementNames.get(text), text, values }).then(({ rows }) => rows);
    rows.catch(() => {}); // Whoever awaits it, or the commit, reports the failure.
    this.#sent.push(rows);
    return rows;
  }

  /** Does not wait. If the statement fails, so does the commit. */
  write(text: string, values?: unknown[]): void {
    void this.read(text, values);
  }

  /** Resolves when everything sent so far has succeeded, or fails with the first cause. */
  async settled(): Promise<void> {
    await Promise.all(this.#sent);
  }

  #cork(): void {
    if (this.#corked) return;
    const { stream } = (this.client as unknown as Client).connection;
    this.#corked = true;
    stream.cork();
    process.nextTick(() => {
      this.#corked = false;
      stream.uncork();
    });
  }
}

/** Turns rows into one array for each column, as `unnest` takes them. It fills a short one with nulls. */
export function columnsOf<Row>(rows: readonly Row[], ...names: (keyof Row)[]): unknown[][] {
  return names.map((name) => (rows.some((row) => row[name] !== null) ? rows.map((row) => row[name]) : []));
}
