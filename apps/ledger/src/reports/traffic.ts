import type { GetTrafficRequest, TrafficRow } from '#proto/ledger/v1/reports';
import { Code, RpcError } from '#rpc';
import { Prisma } from '../gen/client.ts';
import type { Store } from '../store/store.ts';
import { ago, HOUR_MS, MINUTE_MS, offsetOf, pageSizeOf, type Plain, storable, timeOf } from '../store/values.ts';
import type { Page } from './usage.ts';

type Row = Plain<TrafficRow>;
type Domains = 'all' | string[];

interface Summed {
  readonly key: string | Date;
  readonly calls: number;
  readonly refusals: number;
  readonly errors: number;
  readonly unanswered: number;
  readonly durationMs: number;
  /** The latency buckets in order, and the calls in each. */
  readonly bounds: number[];
  readonly counts: number[];
}

const USUAL_POINTS = 60;
const MOST_POINTS = 10_000;

export async function overview(store: Store, request: GetTrafficRequest, domains: Domains): Promise<Page<Row>> {
  const [skip, take] = [offsetOf(request), pageSizeOf(request)];
  const rows = await sum(
    store,
    request,
    domains,
    Prisma.sql`name`,
    Prisma.sql`calls DESC, key OFFSET ${skip} LIMIT ${take}`,
  );
  return { rows, nextPageToken: rows.length === take ? String(skip + take) : '' };
}

export async function series(
  store: Store,
  request: GetTrafficRequest,
  domains: Domains,
): Promise<{ rows: Row[]; stepMinutes: number }> {
  const { since, until } = periodOf(request);
  const minutes = Math.floor((until.getTime() - since.getTime()) / MINUTE_MS);
  const stepMinutes = request.stepMinutes || Math.max(Math.round(minutes / USUAL_POINTS), 1);
  if (minutes / stepMinutes > MOST_POINTS) {
    throw new RpcError(Code.INVALID_ARGUMENT, `A series has at most ${MOST_POINTS} points. Choose a longer step.`);
  }
  const step = Prisma.sql`date_bin(${stepMinutes}::float8 * interval '1 minute', minute, 'epoch')`;
  return { rows: await sum(store, request, domains, step, Prisma.sql`key`), stepMinutes };
}

async function sum(
  { prisma }: Store,
  request: GetTrafficRequest,
  domains: Domains,
  key: Prisma.Sql,
  order: Prisma.Sql,
): Promise<Row[]> {
  const scope = request.scope || 'backend';
  if (scope !== 'backend' && scope !== 'client')
    throw new RpcError(Code.INVALID_ARGUMENT, '"scope" is backend or client.');
  const { since, until } = periodOf(request);
  const rows = await prisma.$queryRaw<Summed[]>`
    SELECT key, sum(calls) AS calls, sum(refusals) AS refusals, sum(errors) AS errors, sum(duration_ms) AS "durationMs",
      sum(unanswered) AS unanswered,
      array_agg(within_ms ORDER BY within_ms) AS bounds, array_agg(calls ORDER BY within_ms) AS counts
    FROM (
      SELECT ${key} AS key, within_ms, sum(calls) AS calls, sum(refusals) AS refusals, sum(errors) AS errors, sum(duration_ms) AS duration_ms,
        sum(unanswered) AS unanswered
      FROM traffic WHERE scope = ${scope} AND minute >= ${since} AND minute < ${until}
        ${request.name ? Prisma.sql`AND name = ${storable(request.name)}` : Prisma.empty}
        ${domains === 'all' ? Prisma.empty : Prisma.sql`AND domain = ANY(${domains})`}
      GROUP BY 1, 2
    ) AS buckets GROUP BY key ORDER BY ${order}`;
  return rows.map((row) => ({
    key: row.key instanceof Date ? row.key.toISOString() : row.key,
    calls: row.calls,
    refusals: row.refusals,
    errors: row.errors,
    unanswered: row.unanswered,
    meanMs: row.durationMs / row.calls,
    p50Ms: percentile(row, 0.5),
    p99Ms: percentile(row, 0.99),
  }));
}

/** It begins with the whole minute in which `since` falls. */
function periodOf(request: GetTrafficRequest): { since: Date; until: Date } {
  const since = timeOf(request.since, 'since') ?? ago(HOUR_MS);
  since.setUTCSeconds(0, 0);
  return { since, until: timeOf(request.until, 'until') ?? new Date() };
}

function percentile({ calls, bounds, counts }: Summed, share: number): number {
  let below = 0;
  return bounds.find((_, index) => (below += counts[index]!) >= calls * share) ?? 0;
}
