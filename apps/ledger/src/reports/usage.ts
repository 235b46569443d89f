import type { GetUsageRequest, UsageRow } from '#proto/ledger/v1/reports';
import { Code, RpcError } from '#rpc';
import type { Store } from '../store/store.ts';
import { ago, DAY_MS, offsetOf, pageSizeOf, type Plain, storable, timeOf, within } from '../store/values.ts';

const DIMENSIONS = ['client', 'user', 'domain', 'capability', 'entitlement', 'day'] as const;
type Dimension = (typeof DIMENSIONS)[number];

export interface Page<Row> {
  rows: Row[];
  nextPageToken: string;
}

export async function usageReport(
  { prisma }: Store,
  request: GetUsageRequest,
  domains: 'all' | string[],
): Promise<Page<Plain<UsageRow>>> {
  const by = request.by.length > 0 ? request.by.map(dimensionOf) : (['client'] as Dimension[]);
  const [skip, take] = [offsetOf(request), pageSizeOf(request)];
  const until = timeOf(request.until, 'until');
  const equalTo = (name: 'client' | 'user' | 'domain' | 'capability'): string | undefined =>
    storable(request[name]) || undefined;
  const groups = await prisma.usage.groupBy({
    by: [...new Set(by)],
    where: {
      day: { gte: timeOf(request.since, 'since') ?? ago(30 * DAY_MS), lte: until && new Date(until.getTime() - 1) },
      client: equalTo('client'),
      user: equalTo('user'),
      capability: equalTo('capability'),
      domain: { ...within(domains), equals: equalTo('domain') },
    },
    _sum: { calls: true, refusals: true, errors: true, cost: true },
    _max: { lastUsed: true },
    orderBy: [
      { _sum: { calls: 'desc' } },
      ...by.map((name) => ({ [name]: 'asc' }) as Partial<Record<Dimension, 'asc'>>),
    ],
    skip,
    take,
  });
  const rows = groups.map(({ _sum, _max, ...keys }) => ({
    keys: by.map((name) => (name === 'day' ? keys.day.toISOString().slice(0, 10) : keys[name])),
    calls: _sum.calls ?? 0,
    refusals: _sum.refusals ?? 0,
    errors: _sum.errors ?? 0,
    cost: _sum.cost?.toFixed() ?? '0',
    lastUsed: _max.lastUsed?.toISOString() ?? '',
  }));
  return { rows, nextPageToken: rows.length === take ? String(skip + take) : '' };
}

function dimensionOf(name: string): Dimension {
  const dimension = DIMENSIONS.find((one) => one === name);
  if (!dimension)
    throw new RpcError(Code.INVALID_ARGUMENT, `Usage is summed by ${DIMENSIONS.join(', ')}; not by "${name}".`);
  return dimension;
}
