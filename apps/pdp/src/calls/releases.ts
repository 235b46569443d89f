import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import pRetry from 'p-retry';
import { LedgerService } from '#proto/ledger/v1/ledger';
import { ServiceContext } from '#service';

/**
 * Gives back the retry key, approval and budgets of an admission for which no permit was signed,
 * or a result that was to be replayed and was not.
 */
@Injectable()
export class Releases implements OnModuleDestroy {
  readonly #pending = new Set<Promise<unknown>>();

  constructor(private readonly context: ServiceContext) {}

  /** Goes on in the background until the ledger has heard. If it never does, the admission ends `unknown`. */
  release(decision: string, { replayed = false } = {}): void {
    const { peers, until, log } = this.context;
    const settle = (): Promise<unknown> =>
      peers.client(LedgerService).settle({ decision, outcome: replayed ? 'allow' : 'unavailable', notSent: !replayed });
    const releasing = pRetry(settle, {
      retries: 600,
      minTimeout: 100,
      maxTimeout: 1000,
      shouldRetry: () => !until.cancelled,
    })
      .catch((error: unknown) => log.warn({ err: error, decision }, 'an unused admission could not be released'))
      .finally(() => this.#pending.delete(releasing));
    this.#pending.add(releasing);
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all(this.#pending);
  }
}
