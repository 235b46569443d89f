import { Module } from '@nestjs/common';
import { AuthModule } from '../auth/index.ts';
import { Calls } from './calls.ts';
import { Dispatcher } from './dispatcher.ts';
import { McpEndpoint } from './endpoint.ts';
import { Gatekeeper } from './gatekeeper.ts';
import { Lists } from './lists.ts';
import { Load } from './load.ts';
import { Recorder } from './recorder.ts';
import { Settlements } from './settlements.ts';

@Module({
  imports: [AuthModule],
  providers: [McpEndpoint, Load, Gatekeeper, Lists, Calls, Dispatcher, Recorder, Settlements],
})
export class McpModule {}
