import { Injectable } from '@nestjs/common';
import { parseJson } from '#json';
import type { CallRecord, DecisionRecord, Outcome, StoredRecord } from '#records';
import { ServiceContext } from '#service';
import { repeat } from '../repeat.ts';
import { ledgerSettings } from '../settings.ts';
import { Store } from '../store/store.ts';
import type { Transaction } from '../store/transaction.ts';
import { entryOf } from '../trail/entry.ts';
import { Journal } from '../trail/journal.ts';
import { Reader } from '../trail/reader.ts';
import { Selection } from '../trail/selection.ts';
import { Webhooks } from '../webhooks/webhooks.ts';
import { dropExpiredCharges } from './budgets.ts';
import type { State } from './earlier-calls.ts';
import { settle, type Settlement, settlementFrom } from './settlement.ts';

interface Overdue {
  readonly decision: string;
  readonly state: State;
  readonly record: string;
  readonly recorded: boolean;
}

const SWEEP_EVERY_MS = 500;
const ROWS_A_SWEEP = 2000;
const OVERDUE_A_SWEEP = 100;
/** After a start, gateways get this long to hand over what they could not while the ledger was away. */
const CATCH_UP_MS = 3000;
/** A retry that was received before a delivery may be this long on its way here. */
const STRAGGLER_MS = 30_000;
const OUTCOMES: Record<State, Outcome> = {
  running: 'unknown',
  unknown: 'unknown',
  failed: 'unknown',
  done: 'allow',
  released: 'unavailable',
};

const IS_RECORDED = `EXISTS (SELECT FROM record_ids WHERE id = decision)`;

/** Most writes were delivered long ago and have no key, so no retry can ask for them. The others stay for a while. */
const CLOSE = `
  WITH due AS (
    SELECT ctid, state = 'released' OR state = 'done' AND delivered_at_ms BETWEEN 1 AND $2::float8
      AND num_nonnulls(keys_until, replay_of, resend_of) = 0 AS spent
    FROM admissions WHERE expires_at IS NULL AND deadline <= $1 AND state <> 'running' AND ${IS_RECORDED}
    ORDER BY deadline LIMIT ${ROWS_A_SWEEP}
  ), dropped AS (
    DELETE FROM admissions WHERE ctid = ANY (ARRAY(SELECT ctid FROM due WHERE spent))
  ), kept AS (
    UPDATE admissions SET expires_at = greatest(keys_until, admitted_at + $3::float8 * interval '1 ms')
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM due WHERE NOT spent))
  )
  SELECT count(*)::int AS closed FROM due`;

const OVERDUE = `
  SELECT decision, state, record, ${IS_RECORDED} AS recorded FROM admissions
  WHERE expires_at IS NULL AND deadline <= $1 AND (state = 'running' OR NOT ${IS_RECORDED})
  ORDER BY deadline LIMIT ${OVERDUE_A_SWEEP}`;

const DROP_EXPIRED = `
  DELETE FROM admissions WHERE ctid = ANY (ARRAY(SELECT ctid FROM admissions WHERE expires_at <= $1 LIMIT ${ROWS_A_SWEEP}))`;

/** Sees that every admission ends with an outcome and a record, whatever became of its gateway. */
@Injectable()
export class Deadlines {
  constructor(
    private readonly context: ServiceContext,
    private readonly store: Store,
    private readonly journal: Journal,
    private readonly reader: Reader,
    private readonly webhooks: Webhooks,
  ) {}

  onModuleInit(): void {
    const from = Date.now() + CATCH_UP_MS;
    repeat(
      this.context,
      'closing admissions',
      SWEEP_EVERY_MS,
      async () => Date.now() > from && this.#sweep(new Date()),
    );
  }

  /** Resolves to whether there is more to do. */
  async #sweep(now: Date): Promise<boolean> {
    const isBehind = await this.store.transaction((tx) => this.#close(tx, now));
    return isBehind || this.store.transaction((tx) => this.#endOverdue(tx, now));
  }

  /** The bulk of the work. It changes no answer to a retry, so it does not keep writes waiting. */
  async #close(tx: Transaction, now: Date): Promise<boolean> {
    const { retryWindow } = this.context.config.get(ledgerSettings);
    tx.lock('closing');
    tx.write(DROP_EXPIRED, [now]);
    const [due] = await tx.read<{ closed: number }>(CLOSE, [now, now.getTime() - STRAGGLER_MS, retryWindow]);
    return due?.closed === ROWS_A_SWEEP;
  }

  async #endOverdue(tx: Transaction, now: Date): Promise<boolean> {
    tx.lock('writes');
    dropExpiredCharges(tx, now);
    // With the chain held, no record can arrive between finding that there is none and writing one.
    tx.lock('chain');
    const overdue = await tx.read<Overdue>(OVERDUE, [now]);
    if (overdue.length > 0) await this.#end(tx, overdue);
    return overdue.length === OVERDUE_A_SWEEP;
  }

  async #end(tx: Transaction, overdue: readonly Overdue[]): Promise<void> {
    const running = overdue.filter(({ state }) => state === 'running');
    await settle(tx, await Promise.all(running.map((row) => this.#settlementOf(row))), this.webhooks.notify);
    await this.journal.append(
      tx,
      overdue
        .filter(({ recorded }) => !recorded)
        .map(provisionalRecord)
        .map(entryOf),
    );
  }

  async #settlementOf({ decision, recorded }: Overdue): Promise<Settlement> {
    if (recorded) {
      for await (const { record } of this.reader.find(new Selection({ decision }), 'asc'))
        return settlementFrom(record as CallRecord);
    }
    return { decision, outcome: 'unknown' };
  }
}

function provisionalRecord({ state, record }: Overdue): StoredRecord {
  const decided = parseJson(record) as unknown as DecisionRecord;
  const notSent = state === 'released' || undefined;
  return { kind: 'call', ...decided, request: '', outcome: OUTCOMES[state], notSent, durationMs: 0, provisional: true };
}
