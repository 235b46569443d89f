import { EventEmitter, on } from 'node:events';
import { type Usage, UsageService, type WatchUsageRequest } from '#proto/entitlements/v1/entitlements';
import type { Call } from '#rpc';
import { Serves } from '#service';

/** Passes each PDP replica's report to the others. It keeps nothing: each replica does its own counting. */
@Serves(UsageService)
export class UsageRelay {
  readonly #reports = new EventEmitter().setMaxListeners(0);

  reportUsage(usage: Usage): object {
    this.#reports.emit('usage', usage);
    return {};
  }

  async *watchUsage({ runId }: WatchUsageRequest, call: Call): AsyncGenerator<Usage> {
    for await (const [usage] of on(this.#reports, 'usage', { signal: call.signal }) as AsyncIterable<[Usage]>) {
      if (usage.runId !== runId) yield usage;
    }
  }
}
