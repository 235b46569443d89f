import * as oidc from 'openid-client';
import type { AuthOf, Backend } from '#documents';
import { digestOf } from '#json';
import { reuseMs } from '#oauth';
import type { Secrets } from '#service';
import { describeFailure, oauthClient, scopeOf, targetOf } from '../oauth-client.ts';
import type { Tokens } from './vault.ts';

/** The second is GitHub's word for the first. */
const GRANT_IS_GONE = ['invalid_grant', 'bad_refresh_token'];

/** Where the users of one backend get their own tokens. */
export class AuthorizationServer {
  /** Changes with anything that would send users' tokens somewhere new, or ask more of them. */
  readonly terms: string;
  readonly scopes: string[];

  constructor(
    backend: Backend,
    private readonly auth: AuthOf<'per-user'>,
    private readonly redirectUri: string,
    private readonly secrets: Secrets,
  ) {
    const { url = null, process = null } = backend as { url?: string; process?: string };
    this.scopes = auth.scopes ?? [];
    const { tokenUrl, revocationUrl = null, clientId } = auth;
    this.terms = digestOf({
      url,
      process,
      tokenUrl,
      revocationUrl,
      clientId,
      scopes: this.scopes.toSorted(),
      ...targetOf(auth),
    });
  }

  async authorizationUrl(state: string, verifier: string): Promise<string> {
    const url = new URL(this.auth.authorizationUrl);
    const parameters = {
      ...targetOf(this.auth),
      ...scopeOf(this.auth),
      response_type: 'code',
      client_id: this.auth.clientId,
      redirect_uri: this.redirectUri,
      state,
      code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    };
    for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
    return url.href;
  }

  redeem(code: string, verifier: string): Promise<Tokens> {
    const parameters = { code, code_verifier: verifier, redirect_uri: this.redirectUri };
    return this.#request('authorization_code', parameters).catch(describeFailure);
  }

  /** Undefined if the user must connect again. */
  async refresh({ refresh }: Tokens): Promise<Tokens | undefined> {
    if (!refresh) return undefined;
    try {
      const renewed = await this.#request('refresh_token', { refresh_token: refresh });
      return { ...renewed, refresh: renewed.refresh ?? refresh };
    } catch (error) {
      return error instanceof oidc.ResponseBodyError && GRANT_IS_GONE.includes(error.error)
        ? undefined
        : describeFailure(error);
    }
  }

  async revoke({ access, refresh }: Tokens): Promise<void> {
    if (this.auth.revocationUrl) await oidc.tokenRevocation(oauthClient(this.auth, this.secrets), refresh ?? access);
  }

  async #request(grant: string, parameters: Record<string, string>): Promise<Tokens> {
    const client = oauthClient(this.auth, this.secrets);
    const answer = await oidc.genericGrantRequest(client, grant, { ...targetOf(this.auth), ...parameters });
    const renewAtMs = answer.expires_in ? Date.now() + reuseMs(answer.expires_in) : undefined;
    return { access: answer.access_token, refresh: answer.refresh_token, renewAtMs, terms: this.terms };
  }
}
