import { z } from 'zod';
import { httpUrl, listOf, secretName, text } from './fields.ts';

/** Where a secret or a token may be sent, or a key be fetched from. */
export const secureUrl = httpUrl.regex(
  /^(https:|http:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?([/?]|$))/i,
  'must be an https:// address, unless it is on loopback',
);

const scopes = listOf(z.string().regex(/^[!#-[\]-~]+$/, 'must be one scope, with no space'))
  .optional()
  .describe('The scopes to ask for.');

const tlsFields = {
  certificate: secretName.describe('The secret that holds the client certificate and its chain, as PEM.'),
  key: secretName.describe('The secret that holds its private key, as PEM.'),
  ca: secretName.optional().describe('The secret that holds the authority to trust in place of the system’s, as PEM.'),
};

const oauthFields = {
  tokenUrl: secureUrl.describe('The token endpoint.'),
  clientId: text.describe('The client that the bus is registered as.'),
  secret: secretName.describe('The secret that holds the client secret.'),
  authentication: z.enum(['basic', 'post']).default('basic').describe('How the client secret is sent.'),
  scopes,
  resource: text.optional().describe('Sent as `resource` (RFC 8707).'),
  audience: text.optional().describe('Sent as `audience`.'),
};

const bearer = z.strictObject({
  type: z.literal('bearer').describe('Sends a fixed token in the Authorization header.'),
  secret: secretName.describe('The secret that holds the token.'),
});

const apiKey = z.strictObject({
  type: z.literal('api-key').describe('Sends a fixed key in a header.'),
  secret: secretName.describe('The secret that holds the key.'),
  header: z
    .string()
    .regex(/^[\w-]+$/, 'must be the name of a header')
    .refine(
      (name) => !/^(host|connection|upgrade|expect|te|keep-alive|transfer-encoding|content-.*)$/i.test(name),
      'must not be a header that HTTP itself uses',
    )
    .default('X-API-Key')
    .describe('The header that carries it.'),
});

const basic = z.strictObject({
  type: z.literal('basic').describe('A user name and password: HTTP Basic, a database login or a WS-Security token.'),
  username: z
    .string()
    .regex(/^[^:\p{Cc}]+$/u, 'must be a user name, with no colon')
    .describe('The user name.'),
  secret: secretName.describe('The secret that holds the password.'),
});

const certificate = z.strictObject({
  type: z.literal('certificate').describe('Mutual TLS.'),
  ...tlsFields,
});

const clientCredentials = z.strictObject({
  type: z.literal('client-credentials').describe('An OAuth token for the bus itself.'),
  ...oauthFields,
});

const discovery = z
  .discriminatedUnion('type', [bearer, apiKey, basic, clientCredentials])
  .optional()
  .describe('The credential for health and drift probes, which have no caller. No call uses it.');

const exchange = z.strictObject({
  type: z
    .literal('exchange')
    .describe('A token for the caller, from their own identity provider: RFC 8693, or Entra’s on-behalf-of flow.'),
  audience: z
    .string()
    .regex(/^[!-~]+$/, 'must be one audience, with no space')
    .describe('What the identity provider calls this backend.'),
  scopes,
  discovery,
});

const signed = z.strictObject({
  type: z.literal('signed').describe('A short-lived JWT, signed by the bus, that names the client and the user.'),
  audience: text.optional().describe('Its `aud`. Default: the name of the Backend.'),
});

const perUser = z.strictObject({
  type: z.literal('per-user').describe('Each user’s own OAuth token, which they connect in a browser.'),
  authorizationUrl: secureUrl.describe('The authorization endpoint, with any parameters that it always needs.'),
  ...oauthFields,
  revocationUrl: secureUrl.optional().describe('Where tokens are revoked when a user disconnects (RFC 7009).'),
  discovery,
});

const authTypes = [bearer, apiKey, basic, certificate, clientCredentials, exchange, signed, perUser] as const;

export const authSchema = z.discriminatedUnion('type', authTypes);
export type Auth = z.output<typeof authSchema>;
export type AuthOf<Type extends Auth['type']> = Extract<Auth, { type: Type }>;

/** What the gateway is told, so that it can exchange a caller's token for a backend's. */
export interface Exchange {
  domain: string;
  audience: string;
  scopes: string[];
}

/** An Exchange as JSON, if the backend wants one. */
export function exchangeOf({ domain, auth }: { domain: string; auth?: Auth | undefined }): string | undefined {
  if (auth?.type !== 'exchange') return undefined;
  return JSON.stringify({ domain, audience: auth.audience, scopes: auth.scopes ?? [] } satisfies Exchange);
}

/** Why this credential cannot be shown to this backend, each as a sentence. */
export function authProblems({ type, url, auth }: { type: string; url?: unknown; auth?: Auth | undefined }): string[] {
  if (type === 'sql' && auth && auth.type !== 'basic' && auth.type !== 'certificate')
    return [`A database takes auth of type basic or certificate, not ${auth.type}.`];
  if (auth?.type === 'certificate' && typeof url === 'string' && /^http:/i.test(url))
    return ['A client certificate needs an https:// address.'];
  return [];
}
