import type { Server, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { McpEndpoint } from '../mcp/endpoint.ts';

/** A busy caller's next request arrives within this time, and is answered with `Connection: close`. */
const LAST_REQUESTS_MS = 200;
const GRACE_MS = 35_000;

/** Stops a server without cutting off a request that is in flight, or one that is just being sent. */
export async function drain(server: Server, mcp: Pick<McpEndpoint, 'closeStreams' | 'finishCalls'>): Promise<void> {
  server.prependListener('request', (_request, response: ServerResponse) => (response.shouldKeepAlive = false));
  mcp.closeStreams();
  await sleep(LAST_REQUESTS_MS);
  const sweep = setInterval(() => server.closeIdleConnections(), LAST_REQUESTS_MS);
  const finished = new Promise((resolve) => server.close(resolve)).then(() => mcp.finishCalls());
  await Promise.race([finished, sleep(GRACE_MS, undefined, { ref: false })]);
  clearInterval(sweep);
  server.closeAllConnections();
}
