import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { openLedgerSpool, type Outcome, type Spool } from '#records';
import { ServiceContext } from '#service';
import { gatewaySettings } from '../settings.ts';
import { tryAgain } from './errors.ts';
import type { McpRequest } from './request.ts';

/** What the gateway adds to the PDP's record of a call. */
export interface Ending {
  readonly outcome: Outcome;
  readonly isError?: boolean;
  readonly notSent?: boolean;
}

const CANNOT_RECORD = 'The bus cannot record calls just now, because its audit spool is full. Try again later.';

/** Puts each call on record before it is answered. */
@Injectable()
export class Recorder implements OnModuleDestroy {
  readonly #spool: Spool;

  constructor(context: ServiceContext) {
    this.#spool = openLedgerSpool(context, context.config.get(gatewaySettings).spool);
  }

  /** No call begins unless there is room for its record. */
  demandRoom(): void {
    if (this.#spool.full) throw tryAgain(503, CANNOT_RECORD);
  }

  /** Completes a DecisionRecord to a CallRecord, as text: its arguments can be large, and need not be read again. */
  async record(
    { message, receivedAtMs }: Partial<McpRequest>,
    decisionJson: string,
    { outcome, isError, notSent }: Ending,
  ): Promise<void> {
    const id = message?.id ?? '';
    const request = JSON.stringify(typeof id === 'string' ? id : JSON.stringify(id));
    const flags = `${isError ? ',"isError":true' : ''}${notSent ? ',"notSent":true' : ''}`;
    const durationMs = receivedAtMs ? Date.now() - receivedAtMs : 0;
    try {
      await this.#spool.append(
        `{"kind":"call","outcome":"${outcome}","request":${request},"durationMs":${durationMs}${flags},${decisionJson.slice(1)}`,
      );
    } catch {
      throw tryAgain(503, CANNOT_RECORD);
    }
  }

  onModuleDestroy(): Promise<void> {
    return this.#spool.close();
  }
}
