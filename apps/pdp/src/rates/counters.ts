import type { Rate } from '#documents';
import { SlidingWindow } from './window.ts';

export interface Spent {
  readonly key: string;
  readonly periodMs: number;
  calls: number;
}

interface Counter {
  /** The calls of every replica, as far as they have been reported. */
  readonly all: SlidingWindow;
  /** This replica's latest calls. The others may have made as many, which are not reported yet. */
  readonly unsettled: SlidingWindow;
}

export const REPORT_INTERVAL_MS = 40;
/** Time for a report to reach the others, and for theirs to come back. */
const SETTLE_MS = 150;

/**
 * One replica's count of each caller's calls. It never waits for the others: it hears of their calls a moment later,
 * and until then leaves each of them as large a share of what remains as it has just taken.
 */
export class RateCounters {
  readonly #counters = new Map<string, Counter>();
  #unreported = new Map<string, Spent>();

  /** Counts a call and gives 0, or gives the time after which there may be room for it. */
  take(key: string, { calls, perMs: periodMs }: Rate, replicas: number, nowMs: number): number {
    const { all, unsettled } = this.#counterOf(key, periodMs);
    const left = calls - all.count(nowMs);
    if (left <= 0) return Math.ceil(all.msUntilBelow(calls, nowMs));
    if (replicas > 1) {
      if (left <= unsettled.count(nowMs) * (replicas - 1)) return SETTLE_MS;
      unsettled.add(1, nowMs);
      this.#unreportedOf(key, periodMs).calls++;
    }
    all.add(1, nowMs);
    return 0;
  }

  /** The calls taken since the last report. */
  report(): Spent[] {
    const spent = [...this.#unreported.values()];
    this.#unreported = new Map();
    return spent;
  }

  hear(spent: readonly Spent[], nowMs: number): void {
    for (const { key, periodMs, calls } of spent) this.#counterOf(key, periodMs).all.add(calls, nowMs);
  }

  forgetIdle(nowMs: number): void {
    for (const [key, { all }] of this.#counters) if (all.count(nowMs) === 0) this.#counters.delete(key);
  }

  #counterOf(key: string, periodMs: number): Counter {
    let counter = this.#counters.get(key);
    if (counter?.all.periodMs !== periodMs) {
      counter = { all: new SlidingWindow(periodMs), unsettled: new SlidingWindow(SETTLE_MS) };
      this.#counters.set(key, counter);
    }
    return counter;
  }

  #unreportedOf(key: string, periodMs: number): Spent {
    let spent = this.#unreported.get(key);
    if (!spent) this.#unreported.set(key, (spent = { key, periodMs, calls: 0 }));
    return spent;
  }
}
