import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { toNodeHandler } from '@modelcontextprotocol/node';
import type { McpServer as LegacyServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler, type McpServer as ModernServer } from '@modelcontextprotocol/server';

export interface Received {
  method: string | undefined;
  headers: IncomingMessage['headers'];
  params: any;
}

export type Upstream = Awaited<ReturnType<typeof listen>>;

/** A server of the 1.x SDK, with sessions. An unknown session is answered with `unknownStatus`. */
export async function startLegacyUpstream(
  build: () => LegacyServer,
  { jsonReplies = false, unknownStatus = 404 } = {},
) {
  const sessions = new Map<unknown, StreamableHTTPServerTransport>();
  const upstream = await listen(async (request, response, body) => {
    let transport = sessions.get(request.headers['mcp-session-id']);
    if (!transport && body?.method !== 'initialize') {
      const error = { code: -32000, message: 'No such session' };
      return void response.writeHead(unknownStatus).end(JSON.stringify({ jsonrpc: '2.0', id: null, error }));
    }
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        enableJsonResponse: jsonReplies,
        onsessioninitialized: (id) => void sessions.set(id, transport!),
        onsessionclosed: (id) => void sessions.delete(id),
      });
      await build().connect(transport);
    }
    await transport.handleRequest(request, response, body);
  });
  return { ...upstream, sessions };
}

/** A server of revision 2024-11-05. Its stream tells the client to post to `endpoint`. */
export function startOldestUpstream(build: () => LegacyServer, endpoint = '/messages') {
  const sessions = new Map<unknown, SSEServerTransport>();
  return listen(async (request, response, body) => {
    if (request.method === 'GET') {
      if (!endpoint.startsWith('/')) {
        return void response
          .writeHead(200, { 'content-type': 'text/event-stream' })
          .write(`event: endpoint\ndata: ${endpoint}\n\n`);
      }
      const transport = new SSEServerTransport(endpoint, response);
      sessions.set(transport.sessionId, transport);
      return build().connect(transport);
    }
    const transport = sessions.get(new URL(request.url!, 'http://upstream').searchParams.get('sessionId'));
    if (!transport) return void response.writeHead(404).end('Not found');
    await transport.handlePostMessage(request, response, body);
  });
}

/** A server of the 2.x SDK that speaks only revision 2026-07-28. */
export async function startModernUpstream(build: () => ModernServer) {
  const handler = createMcpHandler(build, { legacy: 'reject' });
  const serve = toNodeHandler(handler);
  return { ...(await listen((request, response, body) => serve(request, response, body))), handler };
}

export async function listen(serve: (request: IncomingMessage, response: ServerResponse, body: any) => unknown) {
  const received: Received[] = [];
  const listener: RequestListener = (request, response) => {
    void (request.method === 'POST' ? json(request) : Promise.resolve(undefined))
      .then((body: any) => {
        received.push({ method: body?.method, headers: request.headers, params: body?.params });
        return serve(request, response, body);
      })
      .catch(() => response.destroy());
  };
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    port,
    url: `http://127.0.0.1:${port}/mcp`,
    /** The messages with this method, oldest first. */
    got: (method: string) => received.filter((message) => message.method === method),
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
