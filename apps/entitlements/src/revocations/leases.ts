import { setTimeout as sleep } from 'node:timers/promises';
import { LeaseService, type LeaveRequest, type RenewRequest } from '#proto/entitlements/v1/revocation';
import { Serves } from '#service';
import type { Lease } from '../gen/client.ts';
import { Continuity } from '../recovery/continuity.ts';
import { Store } from '../store.ts';
import { type Revocation, RevocationHistory } from './history.ts';

const POLL_INTERVAL_MS = 25;
/** A replica that has been silent for longer is not counted among those that share a rate. */
const ACTIVE_FOR_MS = 5000;

/** Which PDP replicas may still be deciding, and which revocations each has confirmed. */
@Serves(LeaseService)
export class Leases {
  constructor(
    private readonly store: Store,
    private readonly history: RevocationHistory,
    private readonly continuity: Continuity,
  ) {}

  /**
   * The lease is stored before the revocations are read, and a revocation before the leases are. So a replica that a
   * revocation does not wait for has been given that revocation.
   */
  async renew(
    request: RenewRequest,
  ): Promise<{ version: number; revoked?: { revocations: Revocation[] }; replicas: number; closed: boolean }> {
    await this.#store(request);
    const version = await this.history.version();
    // The replica has seen a revocation that the database no longer holds, as after a failover that lost data.
    if ((request.version ?? 0) > version) await this.continuity.break();
    const closed = await this.continuity.isBroken();
    const revoked = version === request.version ? undefined : { revocations: await this.history.inForce() };
    const active = { renewedAt: { gt: new Date(Date.now() - ACTIVE_FOR_MS) } };
    return { version, revoked, closed, replicas: await this.store.prisma.lease.count({ where: active }) };
  }

  async leave({ runId }: LeaveRequest): Promise<object> {
    await this.store.prisma.lease.deleteMany({ where: { runId } });
    return {};
  }

  /** The leases that have not run out, once all of them have confirmed `version` or the time is up. */
  async awaitConfirmation(version: number, timeoutMs: number): Promise<Lease[]> {
    const deadline = performance.now() + timeoutMs;
    for (;;) {
      const where = { readsUntil: { gt: new Date() } };
      const leases = await this.store.prisma.lease.findMany({ where, orderBy: { instance: 'asc' } });
      if (leases.every((lease) => lease.version >= version) || performance.now() > deadline) return leases;
      await sleep(POLL_INTERVAL_MS);
    }
  }

  async #store({ runId, instance, version, writesForMs, readsForMs }: RenewRequest): Promise<void> {
    const { lease: leases } = this.store.prisma;
    const now = Date.now();
    // A new run takes the place of the one that it restarts.
    if (version === undefined)
      await leases.deleteMany({ where: { OR: [{ instance }, { readsUntil: { lt: new Date(now) } }] } });
    const lease = {
      instance,
      version: version ?? 0,
      renewedAt: new Date(now),
      writesUntil: new Date(now + writesForMs),
      readsUntil: new Date(now + readsForMs),
    };
    await leases.upsert({ where: { runId }, create: { runId, ...lease }, update: lease });
  }
}
