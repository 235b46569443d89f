import { once } from 'node:events';
import { createServer, request, type RequestListener } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import type { Host } from './host.ts';
import type { Workload } from './workload.ts';

/** An ingress controller on `host`, which also takes our requests, on loopback. It never retries one. */
export async function startIngress(
  host: Host,
  gateway: Workload,
  tls: { cert: string; key: string },
): Promise<{ url: string } & Disposable> {
  const agent = host.httpAgent();
  let turn = 0;
  const forward: RequestListener = (incoming, response) => {
    const ready = gateway.pods.filter((pod) => pod.ready);
    const pod = ready[turn++ % ready.length];
    if (!pod) return void response.writeHead(503).end();
    const { method, url: path } = incoming;
    const headers = { ...incoming.headers, host: host.name };
    const outgoing = request({ host: pod.host.address, port: 8080, agent, method, path, headers }, (answer) => {
      const { connection: _, 'keep-alive': __, ...passedOn } = answer.headers;
      pipeline(answer, response.writeHead(answer.statusCode!, passedOn), () => {});
    });
    outgoing.on('error', ({ message }) =>
      response.headersSent ? response.destroy() : response.writeHead(502).end(message),
    );
    response.on('close', () => response.writableFinished || outgoing.destroy());
    incoming.pipe(outgoing);
  };
  const inside = createHttpsServer(tls, forward).listen(await host.listen(443));
  const ours = createServer({ keepAliveTimeout: 0 }, forward).listen(0, '127.0.0.1');
  await once(ours, 'listening');
  return {
    url: `http://127.0.0.1:${(ours.address() as AddressInfo).port}`,
    [Symbol.dispose]() {
      for (const server of [inside, ours]) server.close().closeAllConnections();
      agent.destroy();
    },
  };
}
