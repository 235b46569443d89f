import { readFileSync } from 'node:fs';
import { createServer as createHttpServer, type Server } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import type { ServiceContext } from '#service';
import { gatewaySettings } from '../settings.ts';

const TIMEOUTS = {
  headersTimeout: 10_000,
  requestTimeout: 30_000,
  connectionsCheckingInterval: 2000,
  // Longer than a load balancer keeps an idle connection, so that it never sends on one that we are closing.
  keepAliveTimeout: 620_000,
};

const RELOAD_INTERVAL_MS = 10_000;

export function createServer({ config, until, log }: ServiceContext): Server {
  const { tls } = config.get(gatewaySettings);
  if (!tls) return createHttpServer(TIMEOUTS);

  const read = (): SecureContextOptions => ({
    cert: readFileSync(tls.certificate),
    key: readFileSync(tls.key),
    ca: tls.clientCa && readFileSync(tls.clientCa),
  });
  // A caller's certificate is optional here: the token says whether one is needed.
  const server = createHttpsServer({
    ...TIMEOUTS,
    ...read(),
    requestCert: Boolean(tls.clientCa),
    rejectUnauthorized: false,
  });
  const reload = setInterval(() => {
    try {
      const files = read();
      createSecureContext(files); // Throws on a half-written pair, before the server is touched.
      server.setSecureContext(files);
    } catch (error) {
      log.warn({ err: error }, 'the TLS files cannot be used; the previous certificate stays');
    }
  }, RELOAD_INTERVAL_MS).unref();
  until.onCancel(() => clearInterval(reload));
  return server;
}
