import { Injectable } from '@nestjs/common';
import { parseJson } from '#json';
import { snapshotOf } from '#policy';
import { AuditService } from '#proto/ledger/v1/audit';
import type { CallRecord } from '#records';
import { type Client, RpcError } from '#rpc';
import { ServiceContext } from '#service';
import type { State } from '../catalog/state.ts';
import { type Shift, Tally } from './replay.ts';

export interface DomainReplay {
  readonly domain: string;
  readonly calls: number;
  readonly unjudged: number;
  readonly partial: boolean;
  readonly shifts: Shift[];
}

export interface Replay {
  readonly domains: DomainReplay[];
  readonly problem?: string;
}

const DAY_MS = 86_400_000;
const REPLAY_DAYS = 7;
const CALLER_DAYS = 30;
const MOST_REPLAYED = 20_000;
const PAGE_SIZE = 2000;
const MOST_CALLERS_NAMED = 20;

/** What the ledger knows of the calls that a change would affect. Publishing goes on while it is down, and says so. */
@Injectable()
export class RecentCalls {
  readonly #audit: Client<typeof AuditService>;

  constructor(context: ServiceContext) {
    this.#audit = context.peers.client(AuditService);
  }

  async replay({ before, after }: Record<'before' | 'after', State>, domains: string[]): Promise<Replay> {
    const snapshots = { before: snapshotOf(before.catalog), after: snapshotOf(after.catalog) };
    const replays: DomainReplay[] = [];
    try {
      for (const domain of domains) {
        replays.push(await this.#replayDomain(domain, new Tally(snapshots), MOST_REPLAYED / domains.length));
      }
      return { domains: replays };
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      return { domains: [], problem: `the ledger did not answer: ${error.message}` };
    }
  }

  /** For each of these capabilities, a sentence that names who calls it. */
  async callers(capabilities: string[]): Promise<(capability: string) => string> {
    const answer =
      capabilities.length > 0
        ? await this.#audit.listCallers({ capabilities, since: daysAgo(CALLER_DAYS) }).catch(() => {})
        : undefined;
    if (!answer) return () => 'Its recent callers are unknown, because the ledger did not answer.';
    const callers = Map.groupBy(
      answer.callers.toSorted((a, b) => b.calls - a.calls),
      ({ capability }) => capability,
    );
    return (capability) => {
      const names = (callers.get(capability) ?? []).map(({ client, calls }) => `${client} (${calls})`);
      const others = names.length > MOST_CALLERS_NAMED ? ` and ${names.length - MOST_CALLERS_NAMED} more` : '';
      return `Callers in the last ${CALLER_DAYS} days: ${names.slice(0, MOST_CALLERS_NAMED).join(', ') || 'none'}${others}.`;
    };
  }

  async #replayDomain(domain: string, tally: Tally, most: number): Promise<DomainReplay> {
    const filter = { kind: 'call', domain, since: daysAgo(REPLAY_DAYS) };
    let pageToken = '';
    do {
      const page = await this.#audit.query({
        filter,
        pageToken,
        pageSize: Math.min(PAGE_SIZE, Math.ceil(most - tally.calls)),
      });
      for (const json of page.recordsJson) tally.add(parseJson(json) as unknown as CallRecord);
      pageToken = page.nextPageToken;
    } while (pageToken && tally.calls < most);
    return { domain, calls: tally.calls, unjudged: tally.unjudged, shifts: tally.shifts, partial: pageToken !== '' };
  }
}

function daysAgo(days: number): string {
  return new Date(Date.now() - days * DAY_MS).toISOString();
}
