import { Injectable } from '@nestjs/common';
import type { Cancellation } from '#rpc';
import { limitsSettings, ServiceContext } from '#service';
import { gatewaySettings } from '../settings.ts';
import { tryAgain } from './errors.ts';
import type { McpRequest } from './request.ts';

interface Usage {
  calls: number;
  bytes: number;
}

/** Sheds requests before they are read. No client gets more than a quarter, so one client's flood leaves room for others. */
@Injectable()
export class Load {
  readonly #total: Usage = { calls: 0, bytes: 0 };
  readonly #byClient = new Map<string, Usage>();
  readonly #limit: Usage;
  readonly #share: Usage;
  readonly #streamsByClient = new Map<string, number>();
  readonly #maxStreams: number;
  #streams = 0;
  #onIdle: (() => void) | undefined;

  constructor({ config }: ServiceContext) {
    const { calls, bytes, streams } = config.get(gatewaySettings);
    this.#maxStreams = streams;
    this.#share = { calls: calls / 4, bytes: Math.max(bytes / 4, config.get(limitsSettings).request) };
    this.#limit = { calls, bytes: this.#share.bytes * 4 };
  }

  enter(client: string, bytes: number): void {
    const usage = this.#byClient.get(client) ?? { calls: 0, bytes: 0 };
    if (exceeds(usage, bytes, this.#share))
      throw tryAgain(429, 'This client has too many requests in flight. Wait for some to end.');
    if (exceeds(this.#total, bytes, this.#limit))
      throw tryAgain(503, 'The gateway has too many requests in flight. Try again shortly.');
    this.#byClient.set(client, usage);
    add(usage, 1, bytes);
    add(this.#total, 1, bytes);
  }

  leave(client: string, bytes: number): void {
    const usage = this.#byClient.get(client) as Usage;
    add(usage, -1, -bytes);
    add(this.#total, -1, -bytes);
    if (usage.calls === 0) this.#byClient.delete(client);
    if (this.#total.calls === 0) this.#onIdle?.();
  }

  /** Counts a long-lived stream, or a subscription, until it ends. */
  holdStream({ agent }: Pick<McpRequest, 'agent'>, until: Cancellation): void {
    const client = agent?.identity.clientId ?? '';
    const count = (change: number): void => {
      const own = (this.#streamsByClient.get(client) ?? 0) + change;
      this.#streams += change;
      if (own === 0) this.#streamsByClient.delete(client);
      else this.#streamsByClient.set(client, own);
    };
    const share = Math.floor(this.#maxStreams / 4);
    if ((this.#streamsByClient.get(client) ?? 0) >= share) {
      throw tryAgain(429, `This client is at its limit of ${share} streams and subscriptions.`);
    }
    if (this.#streams >= this.#maxStreams) throw tryAgain(503, 'The gateway is at its limit of streams.');
    count(1);
    until.onCancel(() => count(-1));
  }

  async idle(): Promise<void> {
    if (this.#total.calls > 0) await new Promise<void>((resolve) => (this.#onIdle = resolve));
  }
}

function exceeds(usage: Usage, bytes: number, limit: Usage): boolean {
  return usage.calls + 1 > limit.calls || usage.bytes + bytes > limit.bytes;
}

function add(usage: Usage, calls: number, bytes: number): void {
  usage.calls += calls;
  usage.bytes += bytes;
}
