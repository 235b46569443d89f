import { type AdapterPayload, type Configuration, type KoaContextWithOIDC, Provider } from 'oidc-provider';
import { addTokenExchange, TOKEN_EXCHANGE } from './exchange-grant.ts';
import { minterOf } from './mint.ts';
import { deviceFlowPages, renderError } from './pages.ts';
import { GRANT_LIFETIME_SECONDS, type SignIn, signInForm } from './sign-in-form.ts';
import { clientSecretOf, deriveSecret, type State } from './state.ts';
import type { Store } from './store.ts';

const HOUR = 3600;
const LOOPBACK = /^http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?\//;

/** A real OpenID provider in which every client id, resource and scope exists. */
export async function createProvider(state: State, store: Store): Promise<Provider> {
  const provider = new Provider(state.issuer, configurationOf(state, store));
  provider.Client.prototype.redirectUriAllowed = function (uri) {
    return LOOPBACK.test(uri) || uri.startsWith(`${state.busUrl}/`) || this.redirectUris!.includes(uri);
  };
  addTokenExchange(provider, state, await minterOf(state));
  provider.use(signInForm(provider, state, store));
  return provider;
}

function configurationOf(state: State, store: Store): Configuration {
  return {
    jwks: { keys: [state.signingKey] },
    cookies: { keys: [deriveSecret(state, 'cookies')] },
    adapter: (model) => ({
      ...store.adapterFor(model),
      ...(model === 'Client' && { find: async (id) => registered(store.get(model, id)) ?? anyClient(state, id) }),
    }),
    clientDefaults: { id_token_signed_response_alg: 'ES256' },
    responseTypes: ['code'],
    findAccount: (_ctx, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    // A host may ask for no scope at all, and an authorization with none is refused.
    extraParams: { scope: (ctx, scope) => void (ctx.oidc.params!.scope = scope || 'mcp') },
    issueRefreshToken: (_ctx, client) => client.grantTypeAllowed('refresh_token'),
    expiresWithSession: () => false,
    clientBasedCORS: (_ctx, origin) => LOOPBACK.test(`${origin}/`),
    renderError,
    formats: {
      customizers: {
        jwt: (_ctx, token, jwt) => {
          const signIn = ('grantId' in token && store.get('SignIn', token.grantId)) as SignIn | false | undefined;
          if (signIn) Object.assign(jwt.payload, { groups: signIn.groups, client_id: signIn.actsAs ?? token.clientId });
        },
      },
    },
    features: {
      devInteractions: { enabled: false },
      rpInitiatedLogout: { enabled: false },
      userinfo: { enabled: false },
      clientCredentials: { enabled: true },
      deviceFlow: { enabled: true, ...deviceFlowPages },
      registration: { enabled: true },
      revocation: { enabled: true, allowedPolicy: (_ctx, client, token) => token.clientId === client.clientId },
      resourceIndicators: {
        defaultResource: (_ctx, _client, granted) => granted ?? `${state.busUrl}/mcp`,
        useGrantedResource: () => true,
        getResourceServerInfo: (ctx) => ({ scope: scopeAskedFor(ctx), accessTokenFormat: 'jwt' }),
      },
    },
    ttl: {
      AccessToken: HOUR,
      ClientCredentials: HOUR,
      IdToken: HOUR,
      Interaction: HOUR,
      Session: HOUR,
      DeviceCode: 600,
      Grant: GRANT_LIFETIME_SECONDS,
      RefreshToken: GRANT_LIFETIME_SECONDS,
    },
  };
}

/** Anybody can register a client, so it gets no token without a person who passes the form. */
function registered(client: AdapterPayload | undefined): AdapterPayload | undefined {
  return client && { ...client, grant_types: ['authorization_code', 'refresh_token'] };
}

/** A public client; or, for a request that brings a secret, a confidential one whose secret comes from the data folder. */
function anyClient(state: State, id: string): AdapterPayload {
  const ctx = Provider.ctx;
  const isConfidential = Boolean(ctx?.get('authorization') || ctx?.oidc.params?.client_secret);
  const forPeople = ['authorization_code', 'refresh_token', 'urn:ietf:params:oauth:grant-type:device_code'];
  return {
    client_id: id,
    redirect_uris: ['http://127.0.0.1/'],
    ...(isConfidential
      ? { client_secret: clientSecretOf(state, id), grant_types: [...forPeople, 'client_credentials', TOKEN_EXCHANGE] }
      : { token_endpoint_auth_method: 'none', grant_types: forPeople }),
  };
}

function scopeAskedFor({ oidc: { params, entities } }: KoaContextWithOIDC): string {
  const source = entities.AuthorizationCode ?? entities.DeviceCode ?? entities.RefreshToken;
  const scopes = (source?.scope ?? (params?.scope as string | undefined) ?? '').split(' ');
  return scopes.filter((scope) => scope !== 'openid' && scope !== 'offline_access').join(' ');
}
