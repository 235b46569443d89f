import * as oidc from 'openid-client';
import type { AuthOf } from '#documents';
import type { Secrets } from '#service';

type OAuthFields = Omit<AuthOf<'client-credentials'>, 'type'>;

const TIMEOUT_SECONDS = 10;
const REUSED_SHARE_OF_LIFETIME = 0.8;

/** The fabric as a client of a backend's authorization server. It knows only the endpoints that the Backend names. */
export function oauthClient(auth: OAuthFields, secrets: Secrets): oidc.Configuration {
  const authenticate = auth.authentication === 'post' ? oidc.ClientSecretPost : oidc.ClientSecretBasic;
  const server = { issuer: auth.tokenUrl, token_endpoint: auth.tokenUrl };
  const client = new oidc.Configuration(server, auth.clientId, undefined, authenticate(secrets.get(auth.secret)));
  client.timeout = TIMEOUT_SECONDS;
  oidc.allowInsecureRequests(client); // The schema allows plain HTTP on loopback alone.
  return client;
}

/** What a token is asked for with. */
export function requestParameters({ scopes, resource, audience }: OAuthFields): Record<string, string> {
  return {
    ...(scopes?.length && { scope: scopes.join(' ') }),
    ...(resource && { resource }),
    ...(audience && { audience }),
  };
}

/** How long a token is used for, so that none expires on its way to the backend. */
export function reuseMs(expiresInSeconds: number): number {
  return Math.ceil(expiresInSeconds * 1000 * REUSED_SHARE_OF_LIFETIME) || 1;
}

/** Says what the authorization server answered, without the body that the library attaches. */
export function describeFailure(error: unknown): never {
  const reason = error instanceof oidc.ResponseBodyError ? error.error : (error as Error).message;
  throw new Error(`The backend's authorization server gave no token: ${reason}`, { cause: (error as Error).cause });
}
