import { LRUCache } from 'lru-cache';
import type { Store } from '../store/store.ts';
import { ago, DAY_MS, HOUR_MS, MINUTE_MS } from '../store/values.ts';
import type { ANOMALY_KINDS, AnomalySettings } from './settings.ts';

export interface Finding {
  readonly kind: (typeof ANOMALY_KINDS)[number];
  readonly client: string;
  readonly capability?: string;
  readonly domain?: string;
  readonly explanation: string;
}

export const WINDOW_MS = 5 * MINUTE_MS;
/** Below this, a multiple of a quiet past means nothing. */
const LEAST_VOLUME = 100;

/** Looks at the rollups for the few things that can be explained in one sentence. */
export class Detector {
  readonly #peaks = new LRUCache<string, number>({
    max: 50_000,
    ttl: HOUR_MS,
    fetchMethod: (client) => this.#peakOf(client),
  });

  constructor(
    private readonly store: Store,
    private readonly settings: AnomalySettings,
  ) {}

  async findings(): Promise<Finding[]> {
    return [...(await this.#bursts()), ...(await this.#firstUses())];
  }

  async #bursts(): Promise<Finding[]> {
    const { settings } = this;
    const busy = await this.store.prisma.$queryRaw<
      { client: string; calls: number; refusals: number; probes: number }[]
    >`
      SELECT name AS client, sum(calls) AS calls, sum(refusals) AS refusals, sum(probes) AS probes
      FROM traffic WHERE scope = 'client' AND minute > ${ago(WINDOW_MS)} GROUP BY name
      HAVING sum(calls) >= ${LEAST_VOLUME} OR sum(refusals) >= ${settings.refusals} OR sum(probes) >= ${settings.probing}`;
    const findings: Finding[] = [];
    for (const { client, calls, refusals, probes } of busy) {
      const found = (kind: Finding['kind'], what: string): number =>
        findings.push({ kind, client, explanation: `Within five minutes, ${client} ${what}.` });
      if (probes >= settings.probing) found('probing', `called names outside its view ${probes} times`);
      if (refusals >= settings.refusals && refusals > calls / 2)
        found('refusals', `was refused ${refusals} times in ${calls} calls`);
      const peak = calls >= LEAST_VOLUME && (await this.#peaks.fetch(client));
      if (peak && calls >= peak * settings.volume)
        found('volume', `made ${calls} calls; its most in the past week was ${peak}`);
    }
    return findings;
  }

  /** Without the last hour, which may be the start of what is being judged. 0 for a client with no past. */
  async #peakOf(client: string): Promise<number> {
    const [row] = await this.store.prisma.$queryRaw<{ peak: number | null }[]>`
      SELECT max(calls) AS peak FROM (
        SELECT sum(calls) AS calls FROM traffic
        WHERE scope = 'client' AND name = ${client} AND minute BETWEEN ${ago(7 * DAY_MS)} AND ${ago(HOUR_MS)}
        GROUP BY date_bin('5 minutes', minute, 'epoch')) AS windows`;
    return row?.peak ?? 0;
  }

  async #firstUses(): Promise<Finding[]> {
    const uses = await this.store.prisma.$queryRaw<{ client: string; capability: string; domain: string }[]>`
      SELECT DISTINCT client, capability, domain FROM usage u WHERE risky AND day >= current_date - 1 AND allowed > 0
      AND NOT EXISTS (SELECT FROM anomalies a WHERE a.client = u.client AND kind = 'first_use' AND a.capability = u.capability)`;
    return uses.map((use) => ({
      kind: 'first_use',
      ...use,
      explanation: `${use.client} used ${use.capability}, which has high impact, for the first time.`,
    }));
  }
}
