import { once } from 'node:events';
import { createServer, request, type Server } from 'node:http';
import { pipeline } from 'node:stream';
import type { Host } from './host.ts';
import type { Workload } from './workload.ts';

/** An ingress controller on `host`, which takes our requests on loopback. It spreads them, and never retries one. */
export async function startIngress(host: Host, gateway: Workload, hostname: string): Promise<Server> {
  const agent = host.httpAgent();
  let turn = 0;
  const server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => {
    const ready = gateway.pods.filter((pod) => pod.ready);
    const pod = ready[turn++ % ready.length];
    if (!pod) return void response.writeHead(503).end();
    const { method, url: path } = incoming;
    const headers = { ...incoming.headers, host: hostname };
    const outgoing = request({ host: pod.host.address, port: 8080, agent, method, path, headers }, (answer) => {
      const { connection: _, 'keep-alive': __, ...passedOn } = answer.headers;
      pipeline(answer, response.writeHead(answer.statusCode!, passedOn), () => {});
    });
    outgoing.on('error', ({ message }) =>
      response.headersSent ? response.destroy() : response.writeHead(502).end(message),
    );
    response.on('close', () => response.writableFinished || outgoing.destroy());
    incoming.pipe(outgoing);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.on('close', () => agent.destroy());
}
