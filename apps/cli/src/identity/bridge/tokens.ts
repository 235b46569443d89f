import { clientCredentialsGrant } from 'openid-client';
import { reuseMs } from '#oauth';
import type { GlobalOptions } from '../../command.ts';
import { signInByBrowser } from '../flows.ts';
import { givenToken } from '../given-token.ts';
import { chooseAmong, clientAt, explain, signInOptionsOf } from '../provider.ts';
import { StoredLogin } from '../stored-login.ts';

export interface ConnectOptions extends GlobalOptions {
  domain?: string;
  scope?: string[];
  user?: string;
  browser: boolean;
  port?: number;
  issuer?: string;
}

/** Gives a token, and another one if the bus has `refused` it. */
export type TokenSource = (refused?: string) => Promise<string>;

/** An agent's tokens for a deployment: given, got with a client secret, or from a person's sign-in. */
export function tokensFor(endpoint: string, clientId: string, options: ConnectOptions): TokenSource {
  const secret = process.env.MCPBUS_CLIENT_SECRET;
  const login = new StoredLogin(JSON.stringify([endpoint, clientId, options.scope, options.issuer]));
  let machine = { token: '', renewAtMs: 0 };

  async function prepare() {
    const { issuer, parameters, scope: advertised } = chooseAmong(await signInOptionsOf(endpoint), options.issuer);
    const scope = options.scope?.join(' ') ?? advertised;
    return { issuer, parameters, scope, client: await clientAt(issuer, clientId, secret) };
  }

  async function forMachine(refused?: string): Promise<string> {
    if (machine.token !== refused && Date.now() < machine.renewAtMs) return machine.token;
    const { client, parameters, scope } = await prepare();
    const answer = await clientCredentialsGrant(client, { ...parameters, ...(scope && { scope }) }).catch(explain);
    machine = { token: answer.access_token, renewAtMs: Date.now() + reuseMs(answer.expires_in) };
    return machine.token;
  }

  async function forPerson(refused?: string): Promise<string> {
    const stored = await login.token(refused);
    if (stored) return stored;
    const { client, issuer, parameters, scope = '' } = await prepare();
    const answer = await signInByBrowser(
      client,
      { parameters, scope: `openid offline_access ${scope}`.trim() },
      options,
    );
    return login.save({ issuer, clientId, parameters }, answer);
  }

  // In turn, so that requests which arrive together share one sign-in.
  let turn: Promise<unknown> = Promise.resolve();
  return (refused) => {
    const token = turn.then(
      async () => (await givenToken('MCPBUS_AGENT_TOKEN')) ?? (secret ? forMachine : forPerson)(refused),
    );
    turn = token.catch(() => {});
    return token;
  };
}
