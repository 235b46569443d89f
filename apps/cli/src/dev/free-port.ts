import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import pRetry from 'p-retry';

/**
 * Gives `port` if it is free on loopback, and rejects if not. For 0, finds a free one below the range that the
 * system hands out, so that nothing is given it by chance before we listen.
 */
export async function freePort(port = 0): Promise<number> {
  if (port === 0) return pRetry(() => freePort(randomInt(12_000, 32_000)), { minTimeout: 0 });
  await using server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening');
  return port;
}
