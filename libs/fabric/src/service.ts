import type { ModuleMetadata } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { limitsSettings, type ServiceDefinition } from '#service';
import { Handlers } from './adapters/handler/handlers.ts';
import { processesSettings } from './adapters/mcp/processes.ts';
import { Definitions } from './catalog/definitions.ts';
import { Health } from './catalog/health.ts';
import { credentialKeys, CredentialsModule } from './credentials/index.ts';
import { Fabric } from './fabric.ts';
import { Permits } from './permits.ts';
import { fabricSettings } from './settings.ts';

/** A fabric. A domain team passes the Nest providers or modules that hold its handlers. */
export function createFabric(own: Pick<ModuleMetadata, 'imports' | 'providers'> = {}): ServiceDefinition {
  return {
    name: 'fabric',
    settings: [fabricSettings, processesSettings, limitsSettings],
    keys: credentialKeys,
    module: {
      module: class FabricModule {},
      imports: [DiscoveryModule, CredentialsModule, ...(own.imports ?? [])],
      providers: [Fabric, Permits, Definitions, Health, Handlers, ...(own.providers ?? [])],
    },
  };
}
