import 'reflect-metadata';
import type { DynamicModule, Provider } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { keyOf, type Capability, type Catalog } from '#documents';
import type { Json, JsonObject } from '#json';
import { Cancellation } from '#rpc';
import { ServiceContext, type Environment, type ServiceDefinition } from '#service';
import { Handlers } from './adapters/handler/handlers.ts';
import { Definitions } from './catalog/definitions.ts';
import { Health } from './catalog/health.ts';
import { Link } from './catalog/link.ts';
import { Revision } from './catalog/revision.ts';
import { Credentials } from './credentials/index.ts';
import { dispatch } from './dispatch/dispatch.ts';
import { Fabric } from './fabric.ts';
import { Permits } from './permits.ts';
import { dataOf, isError } from './results/finisher.ts';

export interface StandaloneFabric extends AsyncDisposable {
  /** `data` is the result, or the words of an error. */
  call(capability: Capability, args: JsonObject): Promise<{ outcome: string; isError: boolean; data: Json }>;
}

/** These talk to the other services. */
const ON_THE_BUS: Provider[] = [Fabric, Permits, Definitions, Health];
const METHODS = { tool: undefined, resource: 'resources/read', prompt: 'prompts/get' };

/**
 * A domain's fabric with no bus around it, for its team's contract tests. It listens on no socket, and holds only the
 * secrets of whoever runs it, so it asks for no permit.
 */
export async function openStandalone(
  service: ServiceDefinition,
  env: Environment,
  catalog: Catalog,
): Promise<StandaloneFabric> {
  const context = new ServiceContext(service.name, env);
  const module = service.module as DynamicModule;
  const root: DynamicModule = {
    module: class Root {},
    global: true,
    imports: [{ ...module, providers: module.providers!.filter((provider) => !ON_THE_BUS.includes(provider)) }],
    providers: [{ provide: ServiceContext, useValue: context }],
    exports: [ServiceContext],
  };
  const app = await NestFactory.createApplicationContext(root, { logger: false, abortOnError: false });
  const links = new Map<string, Link>();
  const revision = new Revision(1, catalog, links);
  const openHandlers = () => app.get(Handlers).adapter((name) => revision.target(name));
  for (const [name, backend] of catalog.all('Backend')) {
    if (backend.domain !== env.MCPBUS_DOMAIN) continue;
    links.set(name, new Link(backend, app.get(Credentials).open(backend), context, openHandlers));
  }

  return {
    async call(capability, args) {
      const uri = capability.uri?.replace(/\{(\+?)(\w+)\}/g, (_, reserved: string, name: string) =>
        (reserved ? encodeURI : encodeURIComponent)(args[name] as string),
      );
      const caller = { client: 'mcpbus-test', user: null, exchangedToken: '' };
      const call = { ...caller, args, argumentsJson: JSON.stringify(args), method: METHODS[capability.type], uri };
      const ending = await dispatch(revision.target(keyOf(capability))!, call, new Cancellation());
      if (ending.outcome !== 'allow') return { outcome: ending.outcome, isError: true, data: ending.message };
      return { outcome: ending.outcome, isError: isError(ending.answer), data: dataOf(ending.answer) };
    },
    async [Symbol.asyncDispose]() {
      await Promise.all([...links.values()].map((link) => link.close()));
      context.until.cancel();
      await app.close();
    },
  };
}
