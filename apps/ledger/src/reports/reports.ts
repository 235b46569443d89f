import {
  type Anomaly,
  type GetTrafficRequest,
  type GetUsageRequest,
  type ListAnomaliesRequest,
  ReportService,
} from '#proto/ledger/v1/reports';
import { type Call, domainsOf } from '#rpc';
import { Serves } from '#service';
import { Store } from '../store/store.ts';
import { idAfter, pageSizeOf, type Plain, storable, timeOf, within } from '../store/values.ts';
import { overview, series } from './traffic.ts';
import { usageReport } from './usage.ts';

/** Reports read the rollups, never the records, so their time grows with the variety of calls and not with their number. */
@Serves(ReportService)
export class Reports {
  constructor(private readonly store: Store) {}

  getUsage(request: GetUsageRequest, call: Call): ReturnType<typeof usageReport> {
    return usageReport(this.store, request, visibleTo(call));
  }

  getOverview(request: GetTrafficRequest, call: Call): ReturnType<typeof overview> {
    return overview(this.store, request, visibleTo(call));
  }

  getSeries(request: GetTrafficRequest, call: Call): ReturnType<typeof series> {
    return series(this.store, request, visibleTo(call));
  }

  async listAnomalies(
    request: ListAnomaliesRequest,
    call: Call,
  ): Promise<{ anomalies: Plain<Anomaly>[]; nextPageToken?: string }> {
    const take = pageSizeOf(request);
    const rows = await this.store.prisma.anomaly.findMany({
      where: {
        id: idAfter(request),
        domain: within(visibleTo(call)),
        client: storable(request.client) || undefined,
        time: { gte: timeOf(request.since, 'since') },
      },
      orderBy: { id: 'desc' },
      take,
    });
    return {
      anomalies: rows.map((row) => ({ ...row, time: row.time.toISOString() })),
      nextPageToken: rows[take - 1]?.id,
    };
  }
}

function visibleTo({ operator }: Call): 'all' | string[] {
  return domainsOf(operator, 'auditor', 'operator');
}
