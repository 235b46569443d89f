import type { Server, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

/** A busy caller's next request arrives within this time, and is answered with `Connection: close`. */
const LAST_REQUESTS_MS = 200;
const GRACE_MS = 35_000;

/** Stops a server without cutting off a request that is in flight, or one that is just being sent. */
export async function drain(server: Server, closeStreams: () => void): Promise<void> {
  server.prependListener('request', (_request, response: ServerResponse) => (response.shouldKeepAlive = false));
  closeStreams();
  await sleep(LAST_REQUESTS_MS);
  const sweep = setInterval(() => server.closeIdleConnections(), LAST_REQUESTS_MS);
  const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
  await new Promise((resolve) => server.close(resolve));
  clearInterval(sweep);
  clearTimeout(deadline);
}
