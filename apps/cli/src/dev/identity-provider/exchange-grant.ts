import { createPublicKey } from 'node:crypto';
import { jwtVerify } from 'jose';
import { errors, type Provider } from 'oidc-provider';
import type { TokenMinter } from './mint.ts';
import { GATEWAY_CLIENT, type State } from './state.ts';

export const TOKEN_EXCHANGE = 'urn:ietf:params:oauth:grant-type:token-exchange';
const LIFETIME_SECONDS = 600;

/** RFC 8693: the gateway trades an agent's token for one that names the same caller to a backend. */
export function addTokenExchange(provider: Provider, state: State, mint: TokenMinter): void {
  const key = createPublicKey({ key: state.signingKey, format: 'jwk' });
  const parameters = ['subject_token', 'subject_token_type', 'requested_token_type', 'audience', 'scope'];
  provider.registerGrantType(
    TOKEN_EXCHANGE,
    async (ctx) => {
      const { subject_token = '', audience, scope } = ctx.oidc.params as Record<string, string | undefined>;
      if (ctx.oidc.client?.clientId !== GATEWAY_CLIENT)
        throw new errors.InvalidGrant('only the gateway exchanges tokens');
      if (!audience) throw new errors.InvalidTarget('audience is required');
      const { payload } = await jwtVerify(subject_token, key, { issuer: state.issuer, typ: 'at+jwt' }).catch(() => {
        throw new errors.InvalidGrant('subject_token is not valid');
      });
      const { sub, groups, client_id } = payload;
      ctx.body = {
        access_token: await mint.agent(String(client_id), {
          expiresInSeconds: LIFETIME_SECONDS,
          claims: { aud: audience, sub, groups, scope, act: { sub: GATEWAY_CLIENT } },
        }),
        issued_token_type: 'urn:ietf:params:oauth:token-type:access_token',
        token_type: 'Bearer',
        expires_in: LIFETIME_SECONDS,
      };
    },
    parameters,
  );
}
