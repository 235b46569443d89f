import { Injectable, type OnModuleInit } from '@nestjs/common';
import { withCorrelation } from '#correlation';
import { type Entitlement, parseRate, type Rate } from '#documents';
import type { Caller } from '#policy';
import { UsageService } from '#proto/entitlements/v1/entitlements';
import { follow } from '#rpc';
import { ServiceContext } from '#service';
import type { Rejection } from '../calls/hearing.ts';
import { oncePer } from '../once.ts';
import { Lease } from '../state/lease.ts';
import { RateCounters, REPORT_INTERVAL_MS } from './counters.ts';

const SWEEP_INTERVAL_MS = 60_000;
/** A replica whose lease is this old is not hearing of the others' calls either. */
const CUT_OFF_AFTER_MS = 3000;

const rateOf = oncePer(({ rate = '' }: Entitlement) => parseRate(rate));

/** Rates across replicas: counted here, and exchanged with the others in the background. */
@Injectable()
export class Rates implements OnModuleInit {
  readonly #counters = new RateCounters();
  #reportDue = false;

  constructor(
    private readonly context: ServiceContext,
    private readonly lease: Lease,
  ) {}

  onModuleInit(): void {
    const { peers, runId, until } = this.context;
    void follow(
      (options) => peers.client(UsageService).watchUsage({ runId }, options),
      ({ spent }) => this.#counters.hear(spent, performance.now()),
      this.context,
    );
    const sweep = setInterval(() => this.#counters.forgetIdle(performance.now()), SWEEP_INTERVAL_MS);
    until.onCancel(() => clearInterval(sweep));
  }

  /** Counts a call against the entitlement's rate, or refuses it. */
  count({ client, user }: Caller, entitlement: Entitlement): Rejection | undefined {
    const { name, rate } = entitlement;
    const retryAfterMs = rate && this.#take(`${name} ${client} ${user?.name ?? ''}`, rateOf(entitlement));
    if (!retryAfterMs) return undefined;
    const message = `Too many calls: the limit is ${rate}. Wait ${Math.ceil(retryAfterMs / 1000)} s, then call again.`;
    return { outcome: 'rate_limited', message, reason: { step: 'rate', rate }, details: { retryAfterMs } };
  }

  #take(key: string, rate: Rate): number {
    const { replicas } = this.lease;
    if (replicas === 1) return this.#counters.take(key, rate, 1, performance.now());
    if (this.lease.ageMs > CUT_OFF_AFTER_MS) {
      return this.#counters.take(key, { ...rate, calls: Math.ceil(rate.calls / replicas) }, 1, performance.now());
    }
    // Of a small rate each call is a large part, so the others hear of it sooner.
    const delayMs = Math.min(rate.calls / 5, REPORT_INTERVAL_MS);
    if (!this.#reportDue) withCorrelation(undefined, () => setTimeout(() => void this.#report(), delayMs));
    this.#reportDue = true;
    return this.#counters.take(key, rate, replicas, performance.now());
  }

  /** Each of the others listens to one replica of the entitlements service, so all of those are told. */
  async #report(): Promise<void> {
    const { peers, runId, log } = this.context;
    this.#reportDue = false;
    const spent = this.#counters.report();
    if (spent.length === 0) return;
    try {
      await Promise.all((await peers.each(UsageService)).map((relay) => relay.reportUsage({ runId, spent })));
    } catch (error) {
      log.debug({ err: error }, 'usage could not be reported');
    }
  }
}
