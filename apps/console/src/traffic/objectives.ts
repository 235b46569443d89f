import { useQueries } from '@tanstack/react-query';
import type { TrafficRow } from '#proto/ledger/v1/reports';
import { AccessService } from '#proto/pdp/v1/access';
import { DirectoryService } from '#proto/registry/v1/directory';
import { keyOf, useAllPages } from '../api/queries.ts';
import { call } from '../api/rpc.ts';

export type Scope = 'backend' | 'client';

export interface Objective {
  availability: number;
  latencyMs: number;
}

/** A backend is held to the strictest objectives of its capabilities, and a client to those of its domains' backends. */
export function useObjectives(scope: Scope, names: string[]): (name: string) => Objective | undefined {
  const backends = useAllPages(DirectoryService.method.listBackends, {}).data?.flatMap((page) => page.backends) ?? [];
  const { listClients } = AccessService.method;
  const clients = useQueries({
    queries: (scope === 'client' ? names : []).map((query) => ({
      queryKey: keyOf(listClients, { query }),
      queryFn: () => call(listClients, { query }),
    })),
  }).flatMap(({ data }) => data?.clients ?? []);

  return (name) => {
    const domains = clients.find((client) => client.name === name)?.domains ?? [];
    const held = backends.filter(
      (one) => one.capabilities > 0 && (scope === 'backend' ? one.name === name : domains.includes(one.domain)),
    );
    if (held.length === 0) return undefined;
    return {
      availability: Math.max(...held.map(({ availability }) => availability)),
      latencyMs: Math.min(...held.map(({ latencyMs }) => latencyMs)),
    };
  };
}

/** The percentage of the calls that were let through which got an answer. It is never rounded up. */
export function answeredOf({
  calls,
  refusals,
  unanswered,
}: Pick<TrafficRow, 'calls' | 'refusals' | 'unanswered'>): number {
  return unanswered === 0 ? 100 : Math.floor(100_000 * (1 - unanswered / (calls - refusals))) / 1000;
}

/** Latency is known only to its bucket, so a bound above the objective does not prove a miss. */
export function standingOf(row: TrafficRow, { availability, latencyMs }: Objective): string {
  if (answeredOf(row) < availability) return 'missed';
  return row.p99Ms > latencyMs ? 'at_risk' : 'met';
}
