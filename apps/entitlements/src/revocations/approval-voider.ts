import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LedgerService } from '#proto/ledger/v1/ledger';
import { ServiceContext } from '#service';
import type { Prisma } from '../gen/client.ts';
import { Store } from '../store.ts';
import { targetOf } from './target.ts';

const RETRY_INTERVAL_MS = 2000;
/** Until then `revoke` itself is waiting for the PDPs, which may still ask for approvals. */
const LEFT_TO_REVOKE_MS = 10_000;

/** Has the ledger void the approvals that a revocation ends, however long the ledger is away. */
@Injectable()
export class ApprovalVoider implements OnModuleInit {
  constructor(
    private readonly context: ServiceContext,
    private readonly store: Store,
  ) {}

  onModuleInit(): void {
    const overdue = (): void => void this.voidFor({ time: { lt: new Date(Date.now() - LEFT_TO_REVOKE_MS) } });
    const timer = setInterval(overdue, RETRY_INTERVAL_MS);
    this.context.until.onCancel(() => clearInterval(timer));
  }

  /** Whether the approvals of all these revocations are void now. */
  async voidFor(revocations: Prisma.RevocationEventWhereInput): Promise<boolean> {
    const { revocationEvent: events } = this.store.prisma;
    const ledger = this.context.peers.client(LedgerService);
    try {
      for (const event of await events.findMany({ where: { ...revocations, voidsApprovals: true } })) {
        const { kind, name } = targetOf(event);
        const reason = `${event.operator} revoked the ${kind} ${name}.`;
        await ledger.voidApprovals({ of: { case: kind, value: name }, reason }, { timeoutMs: 1500 });
        await events.update({ where: { version: event.version }, data: { voidsApprovals: false } });
      }
      return true;
    } catch (error) {
      this.context.log.debug({ err: error }, 'approvals could not be voided yet');
      return false;
    }
  }
}
