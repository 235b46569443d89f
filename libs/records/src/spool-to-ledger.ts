import { LedgerService } from '#proto/ledger/v1/ledger';
import type { ServiceContext } from '#service';
import { gauge } from '#telemetry';
import { Spool } from './spool.ts';

/** A service's spool, in its state folder, which ships to the ledger. Close it at shutdown. */
export function openLedgerSpool(context: ServiceContext, maxBytes = 2 ** 30): Spool {
  const ledger = context.peers.client(LedgerService);
  const spool = new Spool({
    dir: context.stateDir('spool'),
    maxBytes,
    ship: (recordsJsonl) => ledger.append({ recordsJsonl }, { timeoutMs: 30_000 }),
    log: context.log,
  });
  gauge('mcpbus.spool.fill', 'How full the audit spool is. At 1, calls are refused.', () =>
    spool.full ? 1 : spool.bytes / maxBytes,
  );
  return spool;
}
