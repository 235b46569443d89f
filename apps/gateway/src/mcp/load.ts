import { Injectable } from '@nestjs/common';
import { limitsSettings, ServiceContext } from '#service';
import { gatewaySettings } from '../settings.ts';
import { tryAgain } from './errors.ts';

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

  constructor({ config }: ServiceContext) {
    const { calls, bytes } = config.get(gatewaySettings);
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
  }
}

function exceeds(usage: Usage, bytes: number, limit: Usage): boolean {
  return usage.calls + 1 > limit.calls || usage.bytes + bytes > limit.bytes;
}

function add(usage: Usage, calls: number, bytes: number): void {
  usage.calls += calls;
  usage.bytes += bytes;
}
