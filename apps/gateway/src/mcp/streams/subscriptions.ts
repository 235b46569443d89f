import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { PdpService } from '#proto/pdp/v1/pdp';
import { Cancellation } from '#rpc';
import { ServiceContext } from '#service';
import { Calls } from '../calls/calls.ts';
import type { Watch } from '../calls/dispatcher.ts';
import type { McpError } from '../errors.ts';
import { Load } from '../load.ts';
import type { McpRequest } from '../request.ts';

const METHOD = 'resources/subscribe';
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 30_000;

/** Subscriptions to resources. Each is authorized and recorded like a read. */
@Injectable()
export class Subscriptions {
  constructor(
    private readonly context: ServiceContext,
    private readonly load: Load,
    private readonly calls: Calls,
  ) {}

  /** Calls `updated` at each change until `until` is cancelled. Gives the refusal, if there is one. */
  async open(given: McpRequest, uri: string, until: Cancellation, updated: () => void): Promise<McpError | undefined> {
    const request = { ...given, message: { ...given.message, method: METHOD, params: { uri } } };
    const own = new Cancellation();
    until.onCancel(() => own.cancel());
    this.load.holdStream(request, own);
    const watch: Watch = { until: own, updated, lost: () => void this.#reopen(request, watch) };
    const { refusal } = await this.calls.subscribe(request, watch);
    if (refusal) own.cancel();
    return refusal;
  }

  /** An update tells that something happened, so only one who may read the resource now is sent it. */
  async maySee(caller: McpRequest['caller'], uri: string): Promise<boolean> {
    const sight = await this.context.peers
      .client(PdpService)
      .sees({ caller, method: METHOD, name: uri })
      .catch(() => undefined);
    return sight?.visible === true;
  }

  /** The fabric has gone away, or its Backend has changed. A new permit needs a token that is still good. */
  async #reopen(request: McpRequest, watch: Watch): Promise<void> {
    for (let waitMs = FIRST_RETRY_MS; ; waitMs = Math.min(2 * waitMs, LAST_RETRY_MS)) {
      await sleep(waitMs, undefined, { ref: false });
      if (watch.until.cancelled || Date.now() >= (request.agent?.expiresAtMs ?? Infinity)) break;
      const again = { ...request, receivedAtMs: Date.now() };
      const { outcome } = await this.calls.subscribe(again, watch).catch(() => ({ outcome: 'unavailable' }));
      if (outcome === 'allow') return watch.updated();
      if (outcome !== 'unavailable' && outcome !== 'rate_limited') break;
    }
    watch.until.cancel();
  }
}
