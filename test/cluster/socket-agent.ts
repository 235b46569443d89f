// Runs in a host, and hands sockets of that host's network to the process that started it.
import { connect, createServer } from 'node:net';

export interface SocketRequest {
  id: number;
  /** Where to connect. Without it, the port is listened on. */
  address?: string;
  port: number;
}

const CONNECT_TIMEOUT_MS = 2000;

process.on('message', ({ id, address, port }: SocketRequest) => {
  const fail = ({ code }: { code?: string }) => process.send!({ id, code });
  if (!address) {
    const server = createServer().on('error', fail);
    return void server.listen(port, '0.0.0.0', () => process.send!({ id }, server, () => server.close()));
  }
  const socket = connect(port, address).on('error', fail);
  // After a stall, timers run before the event loop has looked at its sockets.
  const timer = setTimeout(() => {
    setImmediate(() => socket.connecting && socket.destroy(Object.assign(new Error(), { code: 'ETIMEDOUT' })));
  }, CONNECT_TIMEOUT_MS);
  socket.once('connect', () => {
    clearTimeout(timer);
    process.send!({ id }, socket);
  });
});
