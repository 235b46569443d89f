import { ReportService } from '#proto/ledger/v1/reports';
import { operatorApi } from '../api.ts';
import { periodOf } from '../audit/times.ts';
import { pages } from '../pages.ts';
import { printReport, type ReportOptions } from './table.ts';

const pageSize = 10_000;
const NO_CALL = 'There was no call in that time.';

export async function usage(
  options: ReportOptions & Partial<Record<'client' | 'user' | 'domain' | 'capability', string>> & { by: string },
): Promise<void> {
  const { client, user, domain, capability } = options;
  const by = options.by.split(',').map((name) => name.trim());
  const request = { by, client, user, domain, capability, pageSize, ...periodOf(options) };
  const api = await operatorApi(ReportService, options);
  const found = await Array.fromAsync(pages((pageToken) => api.getUsage({ ...request, pageToken })));
  const rows = found
    .flatMap((page) => page.rows)
    .map(({ keys, calls, refusals, errors, cost, lastUsed }) => ({
      ...Object.fromEntries(keys.map((key, index) => [by[index]!, key])),
      calls,
      refusals,
      errors,
      cost,
      lastUsed,
    }));
  printReport(rows, options, NO_CALL);
}

export async function traffic(
  scope: string,
  name: string | undefined,
  options: ReportOptions & { step?: number },
): Promise<void> {
  const request = { scope, name, stepMinutes: options.step, pageSize, ...periodOf(options) };
  const api = await operatorApi(ReportService, options);
  const found = await Array.fromAsync(
    pages((pageToken) => api[name ? 'getSeries' : 'getOverview']({ ...request, pageToken })),
  );
  const rows = found
    .flatMap((page) => page.rows)
    .map(({ key, calls, refusals, errors, meanMs, p50Ms, p99Ms }) => ({
      [name ? 'time' : scope]: key,
      calls,
      refusals,
      errors,
      meanMs: Math.round(meanMs * 10) / 10,
      p50Ms,
      p99Ms,
    }));
  printReport(rows, options, NO_CALL);
}

export async function anomalies(options: ReportOptions & { client?: string }): Promise<void> {
  const request = { client: options.client, ...periodOf({ since: options.since ?? '7d' }) };
  const api = await operatorApi(ReportService, options);
  const found = await Array.fromAsync(pages((pageToken) => api.listAnomalies({ ...request, pageSize, pageToken })));
  const rows = found
    .flatMap((page) => page.anomalies)
    .map(({ time, kind, client, revocation, explanation }) => ({ time, kind, client, revocation, explanation }));
  printReport(rows, options, 'Nothing was unusual in that time.');
}
