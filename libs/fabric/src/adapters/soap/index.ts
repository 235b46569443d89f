import { callOf } from '#documents';
import { Secrets } from '#service';
import { HttpOrigin } from '../../http/origin.ts';
import type { OpenAdapter } from '../adapter.ts';
import { probeHttp } from '../rest/probe.ts';
import { compileAnswer } from './answer.ts';
import { compileEnvelope } from './envelope.ts';
import { securityOf, withoutHeaders } from './security.ts';

export const openSoap: OpenAdapter<'soap'> = (backend, { env }) => {
  const origin = new HttpOrigin(backend.url);
  const path = origin.pathname + origin.search;
  const secrets = new Secrets(env.MCPBUS_SECRETS_DIR, 'MCPBUS_SECRET_', env);
  return {
    prepare(capability) {
      const call = callOf('soap', capability);
      const { headers, envelopeOf } = compileEnvelope(backend, call, capability.input);
      const answerOf = compileAnswer(call);
      return async ({ args, idempotencyKey }, attempt) => {
        const security = securityOf(backend, attempt, secrets);
        const request = {
          method: 'POST',
          path,
          headers: idempotencyKey ? { ...headers, 'idempotency-key': idempotencyKey } : headers,
          body: envelopeOf(args, security.headers),
        };
        return answerOf(await origin.send(request, security.attempt), security.hidden);
      };
    },
    probe: (attempt) => probeHttp(origin, backend.health, backend.usernameToken ? withoutHeaders(attempt) : attempt),
    close: () => origin.close(),
  };
};
