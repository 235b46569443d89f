import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { openLedgerSpool, type Spool } from '#records';
import { ServiceContext } from '#service';

/** Whose records these are: a journey's or a chat's. */
export interface Chain {
  readonly correlation: string;
  /** The Journey or Agent. */
  readonly target: string;
  readonly domains: readonly string[];
}

export interface Entry {
  /** The same whenever a step is run again, so that the ledger keeps it once. */
  readonly id: string;
  readonly action: string;
  readonly operator?: string;
  /** Kept for good, so never anything about the subject. */
  readonly details?: object;
  /** Erased with the arguments of calls. */
  readonly arguments?: object;
}

/** The orchestrator's own account of what it did. What a call says of its journey is only the caller's word. */
@Injectable()
export class Trail implements OnApplicationShutdown {
  readonly #spool: Spool;

  constructor(context: ServiceContext) {
    this.#spool = openLedgerSpool(context);
  }

  get full(): boolean {
    return this.#spool.full;
  }

  record({ correlation, target, domains }: Chain, entry: Entry): Promise<void> {
    const domain = domains.length === 1 && domains[0] !== '*' ? domains[0] : undefined;
    const common = { kind: 'action', time: new Date().toISOString(), operator: 'mcpbus:orchestrator' };
    return this.#spool.append(JSON.stringify({ ...common, correlation, target, domain, ...entry }));
  }

  async onApplicationShutdown(): Promise<void> {
    await this.#spool.close();
  }
}
