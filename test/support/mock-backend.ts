import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface ReceivedRequest {
  method: string;
  /** The path and query, exactly as they were sent. */
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

/** What it returns is sent as JSON. If it returns nothing, answering (or hanging, or hanging up) is left to it. */
export type Responder = (request: ReceivedRequest, response: ServerResponse) => unknown;

export interface MockBackend {
  url: string;
  /** Everything received, oldest first, except the bus's health probes. */
  requests: ReceivedRequest[];
  respond: Responder;
  stop(): Promise<void>;
}

const isProbe = ({ method, url }: ReceivedRequest) =>
  ['GET', 'HEAD'].includes(method) && ['/', '/healthz'].includes(url);

/** An HTTP backend that records what reaches it. By default it echoes the method, URL and body. */
export async function startMockBackend(
  respond: Responder = ({ method, url, body }) => ({ method, url, body }),
): Promise<MockBackend> {
  const server = createServer((incoming, response) => {
    const answer = async (body: string) => {
      const request = { method: incoming.method!, url: incoming.url!, headers: incoming.headers, body };
      if (isProbe(request)) return void response.end();
      backend.requests.push(request);
      const value = await backend.respond(request, response);
      if (value === undefined || response.headersSent || response.destroyed) return;
      response.setHeader('content-type', 'application/json').end(JSON.stringify(value));
    };
    text(incoming).then(answer, () => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const backend: MockBackend = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [],
    respond,
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
  return backend;
}
