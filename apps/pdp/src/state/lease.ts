import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { LeaseService, type Revocation } from '#proto/entitlements/v1/revocation';
import type { Client } from '#rpc';
import { ServiceContext, type SettingsOf } from '#service';
import { gauge } from '#telemetry';
import { pdpSettings } from '../settings.ts';

const RENEW_INTERVAL_MS = 250;
const RENEW_TIMEOUT_MS = 5000;

/** This replica's right to decide. It lasts a fixed time from when the revocations were last known to be current. */
@Injectable()
export class Lease implements OnModuleDestroy {
  /** How many replicas are deciding calls, this one included. */
  replicas = 1;
  readonly #entitlements: Client<typeof LeaseService>;
  readonly #cutOff: SettingsOf<typeof pdpSettings>['cutOff'];
  #version: number | undefined;
  #closed = false;
  #askedAtMs = -Infinity;
  #askedAtWallMs = -Infinity;
  #renewing: Promise<void> | undefined;

  constructor(private readonly context: ServiceContext) {
    this.#entitlements = context.peers.client(LeaseService);
    this.#cutOff = context.config.get(pdpSettings).cutOff;
    gauge('mcpbus.pdp.staleness', 'Seconds since the revocations were last known to be current.', () =>
      this.#version === undefined ? [] : this.ageMs / 1000,
    );
  }

  get coversReads(): boolean {
    return !this.#closed && this.ageMs < this.#cutOff.reads;
  }

  get coversWrites(): boolean {
    return !this.#closed && this.ageMs < this.#cutOff.writes;
  }

  /** By the wall clock too, since the monotonic one stands still while a machine is suspended. */
  get ageMs(): number {
    return Math.max(performance.now() - this.#askedAtMs, Date.now() - this.#askedAtWallMs);
  }

  /** Keeps the lease until shutdown, handing each new set of revocations to `enforce`. Resolves after the first. */
  hold(enforce: (revocations: Revocation[]) => void): Promise<void> {
    const first = Promise.withResolvers<void>();
    this.#renewing = this.#keepRenewing((revocations) => {
      enforce(revocations);
      first.resolve();
    }).then(first.resolve);
    return first.promise;
  }

  async onModuleDestroy(): Promise<void> {
    await this.#renewing;
    await this.#entitlements.leave({ runId: this.context.runId }, { timeoutMs: 1000 }).catch((error: unknown) => {
      this.context.log.info({ err: error }, 'the lease could not be given back, and will run out');
    });
  }

  async #keepRenewing(enforce: (revocations: Revocation[]) => void): Promise<void> {
    const { log, until } = this.context;
    let failing = false;
    while (!until.cancelled) {
      const held = this.#version;
      try {
        await this.#renew(enforce);
        failing = false;
      } catch (error) {
        if (!failing && held !== undefined) log.warn({ err: error }, 'this replica is cut off from revocations');
        failing = true;
      }
      // A change is confirmed by the next renewal, so that one does not wait.
      if (this.#version === held) await sleep(RENEW_INTERVAL_MS);
    }
  }

  async #renew(enforce: (revocations: Revocation[]) => void): Promise<void> {
    const { runId, instance } = this.context;
    const [askedAtMs, askedAtWallMs] = [performance.now(), Date.now()];
    const { version, revoked, replicas, closed } = await this.#entitlements.renew(
      { runId, instance, version: this.#version, writesForMs: this.#cutOff.writes, readsForMs: this.#cutOff.reads },
      { timeoutMs: RENEW_TIMEOUT_MS },
    );
    if (revoked) enforce(revoked.revocations);
    this.#version = version;
    this.#closed = closed;
    this.#askedAtMs = askedAtMs;
    this.#askedAtWallMs = askedAtWallMs;
    this.replicas = Math.max(replicas, 1);
  }
}
