import { Module } from '@nestjs/common';
import { limitsSettings, ServiceContext, type ServiceDefinition } from '#service';
import { CatalogRpc } from './catalog/catalog-rpc.ts';
import { Revisions } from './catalog/revisions.ts';
import { DevRpc } from './dev/dev-rpc.ts';
import { registrySettings } from './settings.ts';
import { Store } from './store.ts';

@Module({
  providers: [
    { provide: Store, useFactory: (context: ServiceContext) => Store.open(context), inject: [ServiceContext] },
    Revisions,
    CatalogRpc,
    DevRpc,
  ],
})
class RegistryModule {}

export const service: ServiceDefinition = {
  name: 'registry',
  module: RegistryModule,
  settings: [registrySettings, limitsSettings],
};
