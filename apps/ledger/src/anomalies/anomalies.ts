import { Injectable } from '@nestjs/common';
import { RevocationService } from '#proto/entitlements/v1/revocation';
import { newId } from '#records';
import { Code, RpcError } from '#rpc';
import { ServiceContext } from '#service';
import { repeat } from '../repeat.ts';
import { ledgerSettings } from '../settings.ts';
import { Store } from '../store/store.ts';
import { ago } from '../store/values.ts';
import { actionEntry, THE_LEDGER } from '../trail/entry.ts';
import { Journal } from '../trail/journal.ts';
import { Webhooks } from '../webhooks/webhooks.ts';
import { Detector, type Finding, WINDOW_MS } from './detector.ts';

const LOOK_EVERY_MS = 2000;

/** A first use is raised once. Any other is raised again only when the calls that raised it have left the window. */
const RAISE = `
  INSERT INTO anomalies (id, time, kind, client, capability, domain, explanation, revocation)
  SELECT $1, now(), $2, $3, $4, $5, $6, $7 WHERE NOT EXISTS (
    SELECT FROM anomalies WHERE client = $3 AND kind = $2 AND capability = $4 AND (kind = 'first_use' OR time > $8))
  RETURNING id`;

/** Records what the detector finds, tells the webhooks, and revokes where the settings say so. */
@Injectable()
export class Anomalies {
  constructor(
    private readonly context: ServiceContext,
    private readonly store: Store,
    private readonly journal: Journal,
    private readonly webhooks: Webhooks,
  ) {}

  onModuleInit(): void {
    const settings = this.context.config.get(ledgerSettings).anomalies;
    const detector = new Detector(this.store, settings);
    repeat(this.context, 'looking for anomalies', LOOK_EVERY_MS, async () => {
      for (const finding of await detector.findings())
        await this.#raise(finding, settings.revoke.includes(finding.kind));
      await this.#revokeDue();
    });
  }

  #raise({ kind, client, capability = '', domain = '', explanation }: Finding, revokes: boolean): Promise<void> {
    return this.store.transaction(async (tx) => {
      const id = newId();
      tx.lock('chain');
      const raised = await tx.read(RAISE, [
        id,
        kind,
        client,
        capability,
        domain,
        explanation,
        revokes ? 'due' : 'none',
        ago(WINDOW_MS),
      ]);
      if (raised.length === 0) return;
      const data = { id, kind, client, capability, domain, explanation, revokes };
      const summary = revokes ? `${explanation} It is being revoked.` : explanation;
      this.webhooks.notify(tx, {
        type: 'anomaly.detected',
        title: 'Unusual activity',
        summary,
        page: `clients/${encodeURIComponent(client)}`,
        data,
      });
      await this.journal.append(tx, [
        actionEntry({
          operator: THE_LEDGER,
          action: 'anomaly',
          target: client,
          domain: domain || undefined,
          details: data,
        }),
      ]);
    });
  }

  /** It stays due until the entitlements service has answered. That service refuses a client that it does not know. */
  async #revokeDue(): Promise<void> {
    const { anomaly } = this.store.prisma;
    for (const { id, client, explanation } of await anomaly.findMany({ where: { revocation: 'due' } })) {
      const revocation = await this.context.peers
        .client(RevocationService)
        .revoke({ kind: 'client', name: client, reason: explanation })
        .then(
          () => 'done',
          (error: unknown) => {
            if (error instanceof RpcError && [Code.NOT_FOUND, Code.INVALID_ARGUMENT].includes(error.code))
              return 'refused';
            throw error;
          },
        );
      await anomaly.update({ where: { id }, data: { revocation } });
    }
  }
}
