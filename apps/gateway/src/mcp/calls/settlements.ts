import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import pRetry from 'p-retry';
import { LedgerService } from '#proto/ledger/v1/ledger';
import { ServiceContext } from '#service';
import type { Answer } from './answer.ts';
import type { Delivery } from '../reply.ts';

const RETRIES = { retries: Infinity, minTimeout: 100, maxTimeout: 1000, maxRetryTime: 3_600_000, unref: true };
const SHUTDOWN_WAIT_MS = 5000;

/** Tells the ledger how each admitted write ended, and whether its caller heard. If that is lost, a retry gets `unknown`. */
@Injectable()
export class Settlements implements OnModuleDestroy {
  readonly #pending = new Set<Promise<void>>();

  constructor(private readonly context: ServiceContext) {}

  settle(decision: string, answer: Answer, delivery: Delivery | undefined): void {
    const sending = this.#send(decision, answer, delivery).then(() => void this.#pending.delete(sending));
    this.#pending.add(sending);
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.race([Promise.all(this.#pending), sleep(SHUTDOWN_WAIT_MS, undefined, { ref: false })]);
  }

  async #send(decision: string, answer: Answer, delivery: Delivery | undefined): Promise<void> {
    const { outcome, resultJson, notSent } = answer;
    const settlement = { decision, outcome, resultJson, notSent, deliveredAtMs: await delivery?.() };
    const send = (): Promise<unknown> => this.context.peers.client(LedgerService).settle(settlement);
    await send()
      .catch(() => pRetry(send, RETRIES))
      .catch((error: unknown) =>
        this.context.log.error({ err: error, decision }, 'the ledger was not told how a write ended'),
      );
  }
}
