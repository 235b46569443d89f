import { Module } from '@nestjs/common';
import { Signer, SIGNING_KEY } from '#records';
import { ServiceContext, type ServiceDefinition, urlSettings } from '#service';
import { Ledger } from './ledger.ts';
import { ledgerSettings } from './settings.ts';
import { Store } from './store/store.ts';
import { AuditTrail } from './trail/audit-trail.ts';
import { Journal } from './trail/journal.ts';
import { Reader } from './trail/reader.ts';
import { webhookSettings } from './webhooks/settings.ts';
import { Webhooks } from './webhooks/webhooks.ts';
import { Admissions } from './writes/admissions.ts';
import { Deadlines } from './writes/deadlines.ts';

@Module({
  providers: [
    { provide: Store, inject: [ServiceContext], useFactory: (context: ServiceContext) => Store.open(context) },
    {
      provide: Signer,
      inject: [ServiceContext],
      useFactory: ({ keys }: ServiceContext) => new Signer(keys.get(SIGNING_KEY)),
    },
    Ledger,
    Journal,
    Reader,
    AuditTrail,
    Admissions,
    Deadlines,
    Webhooks,
  ],
})
class LedgerModule {}

export const service: ServiceDefinition = {
  name: 'ledger',
  module: LedgerModule,
  settings: [ledgerSettings, webhookSettings, urlSettings],
  keys: [SIGNING_KEY],
};
