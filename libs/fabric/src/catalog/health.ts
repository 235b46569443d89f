import { setTimeout as sleep } from 'node:timers/promises';
import type { MessageInitShape } from '@bufbuild/protobuf';
import { Injectable } from '@nestjs/common';
import { withCorrelation } from '#correlation';
import type { Backend, Catalog } from '#documents';
import type { BackendReportSchema } from '#proto/fabric/v1/fabric';
import { type Cancellation, Feed } from '#rpc';
import { ServiceContext } from '#service';
import { gauge } from '#telemetry';
import { BackendFailure } from '../adapters/failure.ts';
import { briefly } from '../adapters/own-attempt.ts';
import { type Credential, NO_CREDENTIAL } from '../credentials/credential.ts';
import { Definitions } from './definitions.ts';
import type { Link } from './link.ts';

type Report = MessageInitShape<typeof BackendReportSchema>;

const PROBE_TIMEOUT_MS = 8000;
const RECHECK_UNHEALTHY_MS = 2000;
/** However often a server says that its lists have changed. */
const LEAST_GAP_MS = 500;

/** Probes backends for the registry, which is the only way to one that needs no permit. */
@Injectable()
export class Health {
  readonly #feed = new Feed<{ reports: Report[] }>();
  readonly #reports = new Map<Link, Report | undefined>();
  #started = false;

  constructor(
    private readonly context: ServiceContext,
    private readonly definitions: Definitions,
  ) {
    gauge('mcpbus.backend.healthy', 'Whether the last probe of a backend succeeded.', () =>
      [...this.#reports].flatMap(([{ backend }, report]) =>
        report ? [[Number(report.healthy), { backend: backend.name }] as const] : [],
      ),
    );
    gauge(
      'mcpbus.backend.objective',
      "The highest availability that a backend's capabilities promise, as a ratio.",
      () => objectivesIn(definitions.current.catalog),
    );
  }

  /** The reports on the active backends, now and after each change. Probing begins with the first follower. */
  follow(until: Cancellation): AsyncIterable<{ reports: Report[] }> {
    if (!this.#started) {
      this.#started = true;
      this.definitions.on('change', () => this.#track());
      this.#track();
    }
    return this.#feed.follow(until);
  }

  /** For a Backend that need not be active. */
  async probeOnce(backend: Backend): Promise<Report> {
    const active = this.definitions.linkTo(backend);
    const link = active ?? this.definitions.openLink(backend);
    try {
      return await probe(link, true);
    } finally {
      if (!active) void link.close();
    }
  }

  #track(): void {
    const active = new Set(this.definitions.current.links.values());
    for (const link of this.#reports.keys()) if (!active.has(link)) this.#reports.delete(link);
    for (const link of active) {
      // Probing anew lets a changed capability be compared with what its server lists today.
      this.#reports.set(link, this.#reports.get(link));
      void withCorrelation(undefined, () => this.#keepProbing(link));
    }
    this.#publish();
  }

  async #keepProbing(link: Link): Promise<void> {
    const { current } = this.definitions;
    const asks = current.catalog.documents.some(
      (one) => one.kind === 'Capability' && one.backend === link.backend.name && (one.elicitation || one.sampling),
    );
    const isStale = (): boolean => this.context.until.cancelled || this.definitions.current !== current;
    while (!isStale()) {
      const changed = Promise.withResolvers<void>();
      const report = await probe(link, asks, changed.resolve);
      if (this.#reports.has(link) && JSON.stringify(report) !== JSON.stringify(this.#reports.get(link))) {
        this.#reports.set(link, report);
        this.#publish();
      }
      const { probeEvery } = link.settings;
      const pause = (ms: number): Promise<void> => sleep(Math.min(ms, probeEvery), undefined, { ref: false });
      await Promise.all([
        pause(LEAST_GAP_MS),
        Promise.race([pause(report.healthy ? Infinity : RECHECK_UNHEALTHY_MS), changed.promise]),
      ]);
    }
  }

  #publish(): void {
    this.#feed.publish({ reports: [...this.#reports.values()].filter((report) => report !== undefined) });
  }
}

function objectivesIn(catalog: Catalog): [number, { backend: string }][] {
  const highest = new Map<string, number>();
  for (const { backend, objectives } of catalog.all('Capability').values()) {
    highest.set(backend, Math.max(highest.get(backend) ?? 0, objectives.availability));
  }
  return [...highest].map(([backend, percent]) => [percent / 100, { backend }]);
}

async function probe(link: Link, asks: boolean, changed?: () => void): Promise<Report> {
  const backend = link.backend.name;
  let credential: Credential | undefined;
  try {
    credential = await link.credentials.forProbe();
    const adapter = await link.adapter();
    const limits = { timeoutMs: PROBE_TIMEOUT_MS, maxBytes: link.limits.result };
    const listing = await briefly(credential ?? NO_CREDENTIAL, limits, (attempt) =>
      adapter.probe(attempt, asks, changed),
    );
    return { backend, healthy: true, listingJson: listing ? JSON.stringify(listing) : '' };
  } catch (error) {
    if (error instanceof BackendFailure && error.kind === 'unauthorized') {
      if (!credential) return { backend, healthy: true };
      await Promise.resolve(link.credentials.refused(credential)).catch(() => {});
    }
    return { backend, healthy: false, problem: link.redaction.forOperator(error, credential?.secrets ?? []) };
  }
}
