import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

/** Passes the connections that come to one address on to another. */
export function relay(from: { host: string; port: number }, to: { host: string; port: number }): void {
  const server = createServer({ noDelay: true }, (caller) => {
    pipeline(caller, connect({ ...to, noDelay: true }), caller, () => {});
  });
  server.listen(from);
}
