import { createHmac, generateKeyPairSync, randomBytes, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { JWK } from 'jose';
import { DataFolder } from '../../data-folder.ts';

export const CLI_CLIENT = 'mcpbus-cli';
export const GATEWAY_CLIENT = 'mcpbus-gateway';
/** Its members hold every role in every domain. `role:approver` and `role:approver:finance` hold less. */
export const EVERY_ROLE = 'role:all';

/** What the provider keeps across restarts. Whoever can read it can be anybody, and nobody else can. */
export interface State {
  issuer: string;
  busUrl: string;
  signingKey: JWK;
  secret: string;
}

const fileIn = (dataDir: string): string => join(new DataFolder(dataDir).identityProvider, 'state.json');

export async function readState(dataDir: string): Promise<State | undefined> {
  try {
    return JSON.parse(await readFile(fileIn(dataDir), 'utf8')) as State;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

export async function saveState(dataDir: string, state: State): Promise<void> {
  await mkdir(new DataFolder(dataDir).identityProvider, { recursive: true, mode: 0o700 });
  await writeFile(`${fileIn(dataDir)}.new`, JSON.stringify(state), { mode: 0o600 });
  await rename(`${fileIn(dataDir)}.new`, fileIn(dataDir));
}

export function newSecrets(): Pick<State, 'signingKey' | 'secret'> {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = { ...privateKey.export({ format: 'jwk' }), kid: randomUUID(), alg: 'ES256', use: 'sig' };
  return { signingKey, secret: randomBytes(32).toString('base64url') };
}

export function deriveSecret({ secret }: State, purpose: string): string {
  return createHmac('sha256', secret).update(purpose).digest('hex').slice(0, 32);
}

export function clientSecretOf(state: State, clientId: string): string {
  return deriveSecret(state, `client ${clientId}`);
}
