import { createServer } from 'node:http';

/** Answers probes on an internal port: `/healthz` while the event loop turns, `/readyz` while the service takes requests. */
export function serveHealth(address: string, isReady: () => boolean): void {
  const server = createServer(({ url }, response) => {
    response.writeHead(url === '/healthz' ? 200 : url !== '/readyz' ? 404 : isReady() ? 200 : 503).end();
  });
  server.listen(hostAndPort(address)).unref();
}

/** Reads `host:port`, or `[::]:port`. */
export function hostAndPort(address: string): { host: string; port: number } {
  const { hostname, port } = new URL(`tcp://${address}`);
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) };
}
