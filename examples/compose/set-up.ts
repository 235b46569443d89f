// Usage: set-up.js FOLDER BUS_URL ISSUER POSTGRES_HOST DOMAIN...
// Makes what a company's PKI and secret store would. Run again, it keeps keys and passwords, and renews certificates.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { CertificateAuthority } from '../../apps/cli/src/dev/certificates.ts';
import * as provider from '../../apps/cli/src/dev/identity-provider/state.ts';
import { ensureKeys, writePrivately } from '../../apps/cli/src/dev/keys.ts';
import { nameOf } from '../../apps/cli/src/dev/topology.ts';

const [folder = '', busUrl = '', issuer = '', postgres = '', ...domains] = process.argv.slice(2);
const servicesFile = new URL('deploy/helm/mcpbus/files/services.yaml', import.meta.resolve('#package'));
const needs: Record<string, { keys?: string[]; database?: boolean }> = parse(readFileSync(servicesFile, 'utf8'));
const authority = await CertificateAuthority.create();

await setUpIdentityProvider(join(folder, 'identity-provider'));
await certify(issuer, join(folder, 'identity-provider/tls'));
await certify(busUrl, join(folder, 'ingress'));
login('admin');
ensureKeys(join(folder, 'warehouse'), ['password']);
for (const [service, { keys, database }] of Object.entries(needs)) {
  for (const domain of service === 'fabric' ? domains : [undefined]) {
    const name = nameOf({ service, domain });
    await authority.issue({ service, domain }, join(folder, name, 'tls'));
    ensureKeys(join(folder, name, 'keys'), keys);
    for (const own of ['keys', 'secrets', 'state']) mkdirSync(join(folder, name, own), { recursive: true });
    if (database) writePrivately(join(folder, name), 'database-url', login(name));
  }
}

/** Adds a role to the folder that `mcpbus migrate` reads, and gives its URL. */
function login(name: string): string {
  const passwords = join(folder, 'postgres');
  ensureKeys(passwords, [name]);
  const url = `postgresql://${name}:${readFileSync(join(passwords, name), 'utf8')}@${postgres}/postgres`;
  writePrivately(join(folder, 'database'), name, url);
  return url;
}

async function setUpIdentityProvider(dataDir: string): Promise<void> {
  const state = { ...((await provider.readState(dataDir)) ?? provider.newSecrets()), issuer, busUrl };
  await provider.saveState(dataDir, state);
  writePrivately(
    join(folder, 'gateway/keys'),
    'client-secret',
    provider.clientSecretOf(state, provider.GATEWAY_CLIENT),
  );
  writePrivately(
    join(folder, 'orchestrator/keys'),
    'client-renewal-agent',
    provider.clientSecretOf(state, 'renewal-agent'),
  );
}

/** Where an address is https, its server gets a certificate once, since callers read whom to trust as they start. */
async function certify(address: string, tls: string): Promise<void> {
  const { protocol, hostname } = new URL(address);
  if (protocol === 'https:' && !existsSync(tls)) await authority.issue({ service: hostname }, tls);
}
