import { randomBytes } from 'node:crypto';
import { fastify, type FastifyInstance } from 'fastify';

export interface System {
  readonly url: string;
  /** What it wants from its callers. Only its domain's fabric is given this. */
  readonly secret: string;
  stop(): Promise<unknown>;
}

/** Serves routes on a free port, to callers that have the token: an agent cannot go around the bus. */
export async function serve(addRoutes: (app: FastifyInstance) => void): Promise<System> {
  const secret = randomBytes(24).toString('hex');
  const app = fastify({ forceCloseConnections: true });
  app.addHook('onRequest', async ({ headers }, reply) => {
    if (headers.authorization !== `Bearer ${secret}`) await reply.code(401).send({ message: 'Wrong token.' });
  });
  app.get('/healthz', () => ({ healthy: true }));
  addRoutes(app);
  return { url: await app.listen({ host: '127.0.0.1', port: 0 }), secret, stop: () => app.close() };
}
