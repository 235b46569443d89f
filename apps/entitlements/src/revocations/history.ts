import { Injectable } from '@nestjs/common';
import type { RevocationEvent } from '../gen/client.ts';
import { Store } from '../store.ts';
import type { Target } from './target.ts';

/** What `ListRevocations` and a lease say of one revocation. */
export type Revocation = Pick<RevocationEvent, 'kind' | 'name' | 'operator' | 'reason'> & { time: string };

/** Every revocation and restoration, in order. It is apart from the catalog, so no apply or rollback undoes one. */
@Injectable()
export class RevocationHistory {
  constructor(private readonly store: Store) {}

  /** Versions are given in turn, so whoever has seen one has seen all that came before it. */
  append(event: Pick<RevocationEvent, 'kind' | 'name' | 'revoked' | 'operator' | 'reason'>): Promise<RevocationEvent> {
    return this.store.inTurn('revocations', async ({ revocationEvent }) => {
      const { _max } = await revocationEvent.aggregate({ _max: { version: true } });
      const version = (_max.version ?? 0) + 1;
      return revocationEvent.create({ data: { ...event, version, time: new Date(), voidsApprovals: event.revoked } });
    });
  }

  async version(): Promise<number> {
    const { _max } = await this.store.prisma.revocationEvent.aggregate({ _max: { version: true } });
    return _max.version ?? 0;
  }

  async everRevoked({ kind, name }: Target): Promise<boolean> {
    return (await this.store.prisma.revocationEvent.count({ where: { kind, name } })) > 0;
  }

  /** What is revoked now, or was at a time. */
  async inForce(at?: Date): Promise<Revocation[]> {
    const latest = await this.store.prisma.revocationEvent.findMany({
      where: at && { time: { lte: at } },
      distinct: ['kind', 'name'],
      orderBy: { version: 'desc' },
    });
    return latest
      .filter(({ revoked }) => revoked)
      .map(({ kind, name, operator, reason, time }) => ({ kind, name, operator, reason, time: time.toISOString() }));
  }
}
