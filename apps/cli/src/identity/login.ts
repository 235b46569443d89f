import { type GlobalOptions, UsageError } from '../command.ts';
import { note } from '../output.ts';
import { signInByBrowser, signInByDevice } from './flows.ts';
import { checkedUrl, chooseAmong, clientAt, signInOptionsOf } from './provider.ts';
import { StoredLogin } from './stored-login.ts';

interface LoginOptions extends GlobalOptions {
  issuer?: string;
  device?: boolean;
  browser: boolean;
  port?: number;
}

export async function login(options: LoginOptions): Promise<void> {
  const url = deploymentUrl();
  const offered = (await signInOptionsOf(`${url}/api`)).filter(({ client_id }) => client_id);
  const { issuer, parameters, client_id: clientId = '', scope = '' } = chooseAmong(offered, options.issuer);
  const client = await clientAt(issuer, clientId);
  const answer = await (options.device ? signInByDevice : signInByBrowser)(client, { scope, parameters }, options);
  await new StoredLogin(`${url}/api`).save({ issuer, clientId, parameters }, answer);
  note(`Signed in to ${url}.`);
}

export async function logout(): Promise<void> {
  const url = deploymentUrl();
  note((await new StoredLogin(`${url}/api`).erase()) ? `Signed out of ${url}.` : `You were not signed in to ${url}.`);
}

function deploymentUrl(): string {
  const { MCPBUS_URL } = process.env;
  if (MCPBUS_URL) return checkedUrl(MCPBUS_URL, 'MCPBUS_URL');
  throw new UsageError('Set MCPBUS_URL to the address of the bus. A dev stack needs no sign-in: use --as NAME.');
}
