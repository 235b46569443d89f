import type { RequestListener } from 'node:http';
import type { DynamicModule, NestApplicationOptions } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { type Front, hostAndPort, type ServiceContext, urlSettings } from '#service';
import { McpEndpoint } from '../mcp/endpoint.ts';
import { gatewaySettings } from '../settings.ts';
import { drain } from './drain.ts';
import { createServer } from './server.ts';
import { SiteGuard } from './site-guard.ts';

const MCP_PATH = /^\/mcp(?:\/([\w.-]+))?\/?(?:\?|$)/;

/** The one exposed port. MCP requests go straight to their endpoint, and everything else to Nest's routes. */
export async function openFront(
  root: DynamicModule,
  options: NestApplicationOptions,
  context: ServiceContext,
): Promise<Front> {
  const guard = new SiteGuard(context.config.get(urlSettings), context.config.get(gatewaySettings));
  const server = createServer(context);
  const routes = Promise.withResolvers<RequestListener>();
  const adapter = new FastifyAdapter({
    serverFactory: (handler: RequestListener) => (routes.resolve(handler), server),
  });
  const app = await NestFactory.create<NestFastifyApplication>(root, adapter, options);
  const [mcp, route] = [app.get(McpEndpoint), await routes.promise];

  server.on('request', (request, response) => {
    const path = MCP_PATH.exec(request.url ?? '');
    if (!guard.admit(request, response, { shared: path !== null || request.url?.startsWith('/.well-known/') === true }))
      return;
    if (path) void mcp.serve(request, response, path[1] ?? '');
    else route(request, response);
  });

  await app.listen({ ...hostAndPort(context.env.MCPBUS_HTTP_LISTEN ?? '0.0.0.0:8080'), backlog: 4096 });
  return { app, close: () => drain(server, mcp) };
}
