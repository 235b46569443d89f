import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';

/** Gives `port` if it is free on loopback and rejects if not; for 0, gives any free port. */
export async function freePort(port = 0): Promise<number> {
  await using server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening');
  return (server.address() as AddressInfo).port;
}
