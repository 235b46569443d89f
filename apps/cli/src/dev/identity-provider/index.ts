import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { ROLES } from '#rpc';
import { DataFolder } from '../../data-folder.ts';
import { createProvider } from './provider.ts';
import { passcodeOf } from './sign-in-form.ts';
import { CLI_CLIENT, clientSecretOf, EVERY_ROLE, GATEWAY_CLIENT, newSecrets, readState, saveState } from './state.ts';
import { Store } from './store.ts';

export interface IdentityProvider {
  issuer: string;
  /** The sections of `mcpbus.config.yaml` by which the gateway trusts it. */
  config: { identity: { issuers: object[] }; operators: { roles: object[] } };
  /** What those sections name among the gateway's keys. */
  secrets: Record<string, string>;
  /** The sign-in form asks each browser for this once. */
  passcode: string;
  /** Gives a browser the passcode, and goes on to the console. */
  consoleLink: string;
  close: () => Promise<void>;
}

const CLIENT_SECRET = 'dev-client-secret';

/** Starts the dev stack's identity provider on loopback. Its address and keys last, so its tokens outlive a restart. */
export async function startIdentityProvider(options: { dataDir: string; busUrl: string }): Promise<IdentityProvider> {
  const { dataDir, busUrl } = options;
  const previous = await readState(dataDir);
  const server = await listen(previous ? Number(new URL(previous.issuer).port) : 0).catch(() => listen(0));
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const state = { ...(previous ?? newSecrets()), issuer, busUrl };
  await saveState(dataDir, state);
  const provider = await createProvider(
    state,
    new Store(join(new DataFolder(dataDir).identityProvider, 'grants.json')),
  );
  const handle = provider.callback();
  server.on('request', (request, response) => void handle(request, response));

  return {
    issuer,
    config: trustIn(issuer),
    secrets: { [CLIENT_SECRET]: clientSecretOf(state, GATEWAY_CLIENT) },
    passcode: passcodeOf(state),
    consoleLink: `${issuer}/interaction/unlock?passcode=${passcodeOf(state)}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

async function listen(port: number): Promise<Server> {
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening');
  return server;
}

function trustIn(issuer: string): IdentityProvider['config'] {
  const client = { id: GATEWAY_CLIENT, secret: CLIENT_SECRET };
  const roles = ROLES.flatMap((role) => [
    { group: `role:${role}`, roles: [role], domains: ['*'] },
    { group: `role:${role}:{domain}`, roles: [role] },
  ]);
  return {
    identity: { issuers: [{ issuer, client, cliClientId: CLI_CLIENT, exchange: { audiences: { '*': ['*'] } } }] },
    operators: { roles: [{ group: EVERY_ROLE, roles: [...ROLES], domains: ['*'] }, ...roles] },
  };
}
