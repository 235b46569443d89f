import { Module } from '@nestjs/common';
import { limitsSettings, type ServiceDefinition, urlSettings } from '#service';
import { OperatorApi } from './api/operator-api.ts';
import { authKeys, AuthModule, authSettings } from './auth/index.ts';
import { ConsoleFiles } from './console/console-files.ts';
import { openFront } from './http/front.ts';
import { McpModule } from './mcp/mcp.module.ts';
import { gatewaySettings } from './settings.ts';

@Module({ imports: [AuthModule, McpModule], providers: [OperatorApi, ConsoleFiles] })
class GatewayModule {}

export const service: ServiceDefinition = {
  name: 'gateway',
  module: GatewayModule,
  settings: [urlSettings, limitsSettings, gatewaySettings, ...authSettings],
  keys: authKeys,
  open: openFront,
};
