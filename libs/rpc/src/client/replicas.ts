import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import type { Logger } from 'pino';
import { withCorrelation } from '#correlation';
import { Code, RpcError } from '../errors.ts';
import type { PeerName } from '../tls.ts';
import { Connection } from './connection.ts';

const REFRESH_INTERVAL_MS = 1000;
/** While no replica answers, requests fail at once for this long before the next one tries again. */
const RETRY_GAP_MS = 25;
/** Services start and stop in any order, so a shorter outage is not worth a warning. */
const QUIET_OUTAGE_MS = 15_000;

/** The replicas of one service: finds them, keeps a connection to each, and picks the least busy. */
export class Replicas {
  readonly #connections = new Map<string, Connection>();
  #timer: NodeJS.Timeout | undefined;
  #refreshing: Promise<void> | undefined;
  #refreshedAt = -Infinity;
  #turn = 0;
  #closed = false;
  #outage: { since: number; logged: boolean } | undefined;

  constructor(
    private readonly peer: PeerName,
    private readonly addresses: readonly string[],
    private readonly tlsDir: string,
    private readonly log: Logger,
  ) {}

  get ready(): Connection[] {
    return [...this.#connections.values()].filter(({ state }) => state === 'ready');
  }

  pick(): Connection | undefined {
    const { ready } = this;
    let best = ready[this.#turn++ % ready.length];
    for (const other of ready) if (best && other.load < best.load) best = other;
    if (best) this.#outage = undefined;
    return best;
  }

  /** For when `pick` has none: tries to connect, and fails as soon as that has. */
  async connect(): Promise<Connection> {
    if (performance.now() - this.#refreshedAt > RETRY_GAP_MS) await this.#refresh();
    // Only the attempts that are under way now: in a partition there is always a later one.
    let attempts = [...this.#connections.values()];
    for (;;) {
      const picked = this.pick();
      if (picked) return picked;
      attempts = attempts.filter(({ state }) => state === 'connecting');
      if (attempts.length === 0) throw this.#unreachable();
      await Promise.race(attempts.map(({ opened }) => opened));
    }
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#timer);
    for (const connection of this.#connections.values()) connection.close();
  }

  #refresh(): Promise<void> {
    // Connections outlive the request that opened them, so they do not carry its ids.
    return (this.#refreshing ??= withCorrelation(undefined, async () => {
      this.#timer ??= setInterval(() => void this.#refresh(), REFRESH_INTERVAL_MS).unref();
      try {
        this.#connectTo((await Promise.all(this.addresses.map(resolveReplicas))).flat());
      } catch (error) {
        this.log.debug({ err: error, peer: this.peer }, 'could not look for replicas');
      }
      this.#refreshedAt = performance.now();
      this.#refreshing = undefined;
    }));
  }

  #connectTo(addresses: string[]): void {
    if (this.#closed) return;
    for (const [address, connection] of this.#connections) {
      if (!addresses.includes(address)) connection.drain();
      if (connection.state === 'ended') this.#connections.delete(address);
    }
    for (const address of addresses) {
      if (!this.#connections.has(address))
        this.#connections.set(address, new Connection(address, this.peer, this.tlsDir));
    }
  }

  #unreachable(): RpcError {
    this.#outage ??= { since: performance.now(), logged: false };
    if (!this.#outage.logged && performance.now() - this.#outage.since > QUIET_OUTAGE_MS) {
      const problems = [...this.#connections.values()].map(({ problem }) => problem);
      this.log.warn({ peer: this.peer, addresses: this.addresses, problems }, 'a service cannot be reached');
      this.#outage.logged = true;
    }
    const name = [this.peer.domain, this.peer.service].filter(Boolean).join(' ');
    return new RpcError(Code.UNAVAILABLE, `The ${name} service cannot be reached.`, true);
  }
}

/** A host name stands for every address that it has, as a headless Kubernetes service does. */
async function resolveReplicas(address: string): Promise<string[]> {
  const [, host, port] = /^([\w.-]+):(\d+)$/.exec(address) ?? [];
  if (!host || isIP(host)) return [address];
  const found = await lookup(host, { all: true });
  return found.map(({ address: ip, family }) => `${family === 6 ? `[${ip}]` : ip}:${port}`);
}
