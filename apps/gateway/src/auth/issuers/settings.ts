import { z } from 'zod';
import { fields, secureUrl } from '#documents';
import { section } from '#service';

const { listOf, secretName, text } = fields;

/** Only signatures by a private key: with a shared one, whoever can verify a token can make one. */
export const ALGORITHMS = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
  'Ed25519',
] as const;

const issuerSchema = z.strictObject({
  issuer: secureUrl.describe('The `iss` of its tokens, exactly. Its endpoints are found from it by discovery.'),
  name: fields.domain
    .optional()
    .describe('Its clients, users and groups are written `<name>::…`. Only the main issuer has no name.'),
  sameAs: text
    .optional()
    .describe('An earlier `issuer` that speaks for the same directory, and whose names this one shares.'),
  provider: z
    .enum(['generic', 'entra', 'okta', 'keycloak', 'auth0', 'kubernetes', 'workload'])
    .default('generic')
    .describe('The shape of its tokens. `generic` is RFC 9068; `workload` is any token that names only a `sub`.'),
  audience: listOf(text).optional().describe('The audiences of agents’ tokens. Default: `<url>/mcp`.'),
  apiAudience: listOf(text).optional().describe('The audiences of operators’ tokens. Default: `<url>/api`.'),
  algorithms: z
    .array(z.enum(ALGORITHMS))
    .min(1)
    .default(['RS256', 'PS256', 'ES256'])
    .describe('The signatures that are accepted.'),
  claims: z
    .strictObject({
      user: text.optional().describe('The claim that names a user. It must be one that users cannot edit.'),
      groups: text.default('groups').describe('The claim that lists a user’s groups.'),
    })
    .prefault({}),
  keys: z
    .union([secureUrl, z.string().startsWith('/')], 'Give an https:// address or an absolute path.')
    .optional()
    .describe('The address or file of its key set, where discovery cannot give it.'),
  client: z
    .strictObject({
      id: text.describe('The client id.'),
      secret: secretName.describe('Which of the gateway’s keys holds the client secret.'),
      authentication: z.enum(['basic', 'post']).default('basic').describe('How the secret is sent.'),
    })
    .optional()
    .describe('The gateway’s own client, for signing in from a browser, introspection and token exchange.'),
  cliClientId: text.optional().describe('The public client that `mcpbus login` uses.'),
  signInScopes: listOf(text).optional().describe('The scopes that ask for an operator’s token, beside `openid`.'),
  introspection: z
    .boolean()
    .default(false)
    .describe('Tokens that are not JWTs are sent to this issuer’s introspection endpoint.'),
  exchange: z
    .strictObject({
      audiences: z
        .record(z.union([fields.domain, z.literal('*')]), listOf(text))
        .describe('For each domain, the audiences that its backends may ask for. `*` is any domain, or any audience.'),
      parameter: z.enum(['audience', 'resource']).default('audience').describe('How RFC 8693 names the backend.'),
    })
    .optional()
    .describe('Lets this issuer’s tokens be exchanged for backends’ tokens.'),
});

export type IssuerSettings = z.output<typeof issuerSchema>;

export const identitySettings = section(
  'identity',
  z.strictObject({
    issuers: z
      .array(issuerSchema)
      .min(1)
      .superRefine((issuers, context) => {
        for (const [at, issuer] of issuers.entries()) {
          const message = conflictOf(issuer, issuers.slice(0, at));
          if (message) context.addIssue({ code: 'custom', path: [at], message });
        }
      })
      .describe('The identity providers that are trusted.'),
    scopes: listOf(text).optional().describe('The scopes that a host is told to ask for when it first connects.'),
    certificateProxy: z
      .strictObject({
        from: z
          .array(z.union([z.cidrv4(), z.cidrv6()]))
          .min(1)
          .describe('Its addresses, such as `10.0.3.0/24`.'),
        header: text.default('Client-Cert').describe('The header that it sets, and removes from what callers send.'),
        verifies: z
          .boolean()
          .default(false)
          .describe('It checks the issuing authority, so a certificate’s names can be believed.'),
      })
      .optional()
      .describe('A proxy that ends TLS and passes on the caller’s certificate.'),
  }),
);

function conflictOf(settings: IssuerSettings, earlier: IssuerSettings[]): string | undefined {
  const { issuer, name, sameAs, introspection, exchange, client } = settings;
  if (earlier.some((other) => other.issuer === issuer)) return 'This issuer is listed twice.';
  if (sameAs && name) return 'Give `name` or `sameAs`, not both.';
  if (sameAs && !earlier.some((other) => other.issuer === sameAs)) return '`sameAs` must be an earlier `issuer`.';
  if (!sameAs && earlier.some((other) => !other.sameAs && other.name === name))
    return 'Give this issuer a `name` of its own, or it could speak for the clients and users of another.';
  if (introspection && earlier.some((other) => other.introspection))
    return 'Only one issuer can have `introspection`: an opaque token does not say whose it is.';
  if ((introspection || exchange) && !client) return '`introspection` and `exchange` need `client`.';
  return undefined;
}
