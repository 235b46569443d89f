import { Decimal } from 'decimal.js';
import type { CallRecord, Outcome } from '#records';
import { columnsOf, type Transaction } from '../store/transaction.ts';
import { DAY_MS, MINUTE_MS, storable } from '../store/values.ts';

const REFUSALS = new Set<Outcome>([
  'invalid',
  'deny',
  'rate_limited',
  'forbidden',
  'not_found',
  'insufficient_scope',
  'header_mismatch',
]);
const FAILURES = new Set<Outcome>(['unavailable', 'unknown']);
const LATENCY_BOUNDS_MS = [5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000];
const LONGEST_MS = 3_600_000;

const ADD_USAGE = `
  INSERT INTO usage AS u
  SELECT 'epoch'::date + day, client, "user", capability, entitlement, domain, risky, calls, allowed, refusals, errors, cost,
    to_timestamp(nullif(last_used_ms, 0) / 1000)
  FROM unnest($1::int[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::bool[], $8::float8[], $9::float8[],
    $10::float8[], $11::float8[], $12::numeric[], $13::float8[])
    AS added (day, client, "user", capability, entitlement, domain, risky, calls, allowed, refusals, errors, cost, last_used_ms)
  ON CONFLICT (day, client, "user", capability, entitlement) DO UPDATE SET
    calls = u.calls + excluded.calls, allowed = u.allowed + excluded.allowed, refusals = u.refusals + excluded.refusals,
    errors = u.errors + excluded.errors, cost = u.cost + excluded.cost, last_used = greatest(u.last_used, excluded.last_used)`;

const ADD_TRAFFIC = `
  INSERT INTO traffic AS t
  SELECT to_timestamp(minute * 60), scope, name, domain, within_ms, calls, refusals, errors, probes, duration_ms, unanswered
  FROM unnest($1::float8[], $2::text[], $3::text[], $4::text[], $5::int[], $6::float8[], $7::float8[], $8::float8[],
    $9::float8[], $10::float8[], $11::float8[])
    AS added (minute, scope, name, domain, within_ms, calls, refusals, errors, probes, duration_ms, unanswered)
  ON CONFLICT (scope, minute, name, domain, within_ms) DO UPDATE SET
    calls = t.calls + excluded.calls, refusals = t.refusals + excluded.refusals, errors = t.errors + excluded.errors,
    probes = t.probes + excluded.probes, duration_ms = t.duration_ms + excluded.duration_ms,
    unanswered = t.unanswered + excluded.unanswered`;

type Counts = Record<'calls' | 'refusals' | 'errors', number>;
type UsageRow = Counts &
  Record<'client' | 'user' | 'capability' | 'entitlement' | 'domain', string> &
  Record<'day' | 'allowed' | 'lastUsedMs', number> & { risky: boolean; cost: Decimal };
type TrafficRow = Counts &
  Record<'scope' | 'name' | 'domain', string> &
  Record<'minute' | 'withinMs' | 'probes' | 'durationMs' | 'unanswered', number>;

const NO_COST = new Decimal(0);

/** Counts calls in the transaction that stores them. Takes back the provisional ones that they replace. */
export function addToRollups(tx: Transaction, calls: readonly CallRecord[], replaced: readonly CallRecord[]): void {
  if (calls.length === 0) return;
  const tally = new Tally();
  for (const call of calls) tally.add(call, 1);
  for (const call of replaced) tally.add(call, -1);
  const usage = [...tally.usage.values()].map((row) => ({ ...row, cost: row.cost.toFixed() }));
  tx.write(
    ADD_USAGE,
    columnsOf(
      usage,
      'day',
      'client',
      'user',
      'capability',
      'entitlement',
      'domain',
      'risky',
      'calls',
      'allowed',
      'refusals',
      'errors',
      'cost',
      'lastUsedMs',
    ),
  );
  tx.write(
    ADD_TRAFFIC,
    columnsOf(
      [...tally.traffic.values()],
      'minute',
      'scope',
      'name',
      'domain',
      'withinMs',
      'calls',
      'refusals',
      'errors',
      'probes',
      'durationMs',
      'unanswered',
    ),
  );
}

class Tally {
  readonly usage = new Map<string, UsageRow>();
  readonly traffic = new Map<string, TrafficRow>();

  add(call: CallRecord, sign: 1 | -1): void {
    const timeMs = Date.parse(call.time);
    const durationMs = call.durationMs > 0 ? Math.min(call.durationMs, LONGEST_MS) : 0;
    const usage = this.#usageRow(call, timeMs);
    count(usage, call, sign);
    if (call.outcome === 'allow') usage.allowed += sign;
    if (!REFUSALS.has(call.outcome)) usage.lastUsedMs = Math.max(usage.lastUsedMs, timeMs);
    if (call.outcome === 'allow' && !call.replayOf && Number.isFinite(call.cost))
      usage.cost = usage.cost.plus(call.cost! * sign);

    const rows = [this.#trafficRow('client', usage.client, usage.domain, timeMs, durationMs)];
    if (call.backend) rows.push(this.#trafficRow('backend', storable(call.backend), usage.domain, timeMs, durationMs));
    for (const row of rows) {
      count(row, call, sign);
      row.durationMs += durationMs;
      if (call.outcome === 'not_found') row.probes++;
      if (FAILURES.has(call.outcome)) row.unanswered += sign;
    }
  }

  #usageRow(call: CallRecord, timeMs: number): UsageRow {
    const day = Math.floor(timeMs / DAY_MS);
    const [client, user, entitlement] = [storable(call.client), storable(call.user), storable(call.entitlement, 128)];
    // A name that no capability has is the caller's invention, and there is no end to those.
    const capability = call.domain ? storable(call.capability, 128) : '';
    const key = `${day}\0${client}\0${user}\0${capability}\0${entitlement}`;
    let row = this.usage.get(key);
    if (!row) {
      const [domain, risky] = [storable(call.domain, 64), call.risk === 'R3' || call.risk === 'R4'];
      row = {
        day,
        client,
        user,
        capability,
        entitlement,
        domain,
        risky,
        calls: 0,
        allowed: 0,
        refusals: 0,
        errors: 0,
        cost: NO_COST,
        lastUsedMs: 0,
      };
      this.usage.set(key, row);
    }
    return row;
  }

  #trafficRow(scope: string, name: string, domain: string, timeMs: number, durationMs: number): TrafficRow {
    const minute = Math.floor(timeMs / MINUTE_MS);
    const withinMs = LATENCY_BOUNDS_MS.find((bound) => durationMs <= bound) ?? LONGEST_MS;
    const key = `${minute}\0${scope}\0${name}\0${domain}\0${withinMs}`;
    let row = this.traffic.get(key);
    if (!row) {
      row = {
        minute,
        scope,
        name,
        domain,
        withinMs,
        calls: 0,
        refusals: 0,
        errors: 0,
        probes: 0,
        durationMs: 0,
        unanswered: 0,
      };
      this.traffic.set(key, row);
    }
    return row;
  }
}

function count(row: Counts, { outcome, isError }: CallRecord, sign: 1 | -1): void {
  row.calls += sign;
  if (REFUSALS.has(outcome)) row.refusals += sign;
  if (isError || FAILURES.has(outcome)) row.errors += sign;
}
