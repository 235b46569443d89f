import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Client as ModernClient, StreamableHTTPClientTransport as ModernTransport } from '@modelcontextprotocol/client';
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as LegacyTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { CreateMessageRequestSchema, ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import type { Era } from '../support/agent.ts';

/** Sends each request to the next gateway, so that no two in a row meet the same replica. */
export async function startBalancer(gateways: string[]) {
  let turn = 0;
  const server = createServer({ keepAliveTimeout: 600_000 }, (incoming, response) => {
    const { method, headers } = incoming;
    const outgoing = request(
      gateways[turn++ % gateways.length] + incoming.url!,
      { method, headers, agent: false },
      (answer) => {
        response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
        if (method === 'GET') streams.opened++;
        answer.pipe(response);
      },
    );
    response.on('close', () => response.writableEnded || outgoing.destroy());
    incoming.pipe(outgoing.on('error', () => response.destroy()));
  });
  const streams = { opened: 0 };
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
  return { url, streams, stop: () => server.close().closeAllConnections() };
}

/** An official client of one era, which answers every question and keeps every notice. */
export async function connectHost(era: Era, url: string, token: string) {
  const options = { requestInit: { headers: { authorization: `Bearer ${token}` } } };
  const info = { name: 'host', version: '1' };
  const capabilities = { elicitation: {}, sampling: {} };
  const asked: string[] = [];
  const notices: any[] = [];
  const fillIn = async () => (asked.push('form'), { action: 'accept' as const, content: { name: 'Ann' } });
  const sample = async () => (
    asked.push('model'),
    { role: 'assistant' as const, model: 'm', content: { type: 'text' as const, text: 'Hello' } }
  );

  const client: any =
    era === 'modern'
      ? new ModernClient(info, { capabilities, versionNegotiation: { mode: 'auto' } })
      : new LegacyClient(info, { capabilities });
  client.setRequestHandler(era === 'modern' ? 'elicitation/create' : ElicitRequestSchema, fillIn);
  client.setRequestHandler(era === 'modern' ? 'sampling/createMessage' : CreateMessageRequestSchema, sample);
  client.fallbackNotificationHandler = async (notice: object) => void notices.push(notice);
  await client.connect(new (era === 'modern' ? ModernTransport : LegacyTransport)(new URL(url), options));

  return {
    client,
    asked,
    heard: (method: string) =>
      notices.filter((notice) => notice.method === `notifications/${method}`).map(({ params }) => params),
    call: (name: string, more?: object, params?: object) =>
      era === 'modern'
        ? client.callTool({ name, ...params }, more)
        : client.callTool({ name, ...params }, undefined, more),
  };
}

/** A `subscriptions/listen` stream, read as it comes. */
export async function listenTo(url: string, token: string, notifications: object) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': 'subscriptions/listen',
  };
  const outgoing = request(url, { method: 'POST', headers }).on('error', () => {});
  outgoing.end(
    JSON.stringify({ jsonrpc: '2.0', id: 7, method: 'subscriptions/listen', params: { notifications, _meta } }),
  );
  const [response] = await once(outgoing, 'response');
  let text = '';
  response.on('error', () => {}).on('data', (chunk: Buffer) => (text += chunk));
  const messages = () => (text.match(/(?<=^data: ).+(?=\n)/gm) ?? []).map((json) => JSON.parse(json));
  return {
    status: response.statusCode as number,
    messages,
    methods: () => messages().map(({ method }) => method.replace('notifications/', '')),
    hasEnded: () => response.complete as boolean,
    close: () => outgoing.destroy(),
  };
}
