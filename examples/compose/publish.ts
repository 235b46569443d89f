// Usage: publish.js PROVIDER_FOLDER [DOCUMENTS]
// Publishes to MCPBUS_URL as a team would: one operator applies, and another approves. By default, Acme's documents.
import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import pRetry from 'p-retry';
import { stringify } from 'yaml';
import { tokenMinter } from '../../apps/cli/src/dev/identity-provider/mint.ts';
import { ACME, values } from './values.ts';

const [providerFolder = '', given] = process.argv.slice(2);
const mint = await tokenMinter(providerFolder);
const documents = given ?? acmeDocuments();

// The health gate refuses the change until every fabric has found its backends.
await pRetry(publish, { retries: 30, factor: 1 });
console.log('published');

async function publish(): Promise<void> {
  const { change } = await mcpbus('author', 'apply', documents, '--source=acme');
  if (change) await mcpbus('reviewer', 'changes', 'approve', change);
}

async function mcpbus(operator: string, ...args: string[]): Promise<{ change?: string }> {
  const main = fileURLToPath(new URL('../../apps/cli/src/main.js', import.meta.url));
  const env = { ...process.env, MCPBUS_TOKEN: await mint.operator(operator) };
  const { stdout } = await promisify(execFile)(process.execPath, [main, ...args, '--json'], { env });
  return JSON.parse(stdout);
}

function acmeDocuments(): string {
  const copy = mkdtempSync(join(tmpdir(), 'acme-'));
  process.on('exit', () => rmSync(copy, { recursive: true }));
  cpSync(ACME, copy, { recursive: true });
  writeFileSync(join(copy, 'values.yaml'), stringify(values));
  // Off loopback a database is reached over TLS unless its document says otherwise, and this one has no certificate.
  const backends = join(copy, 'sales/backends.yaml');
  writeFileSync(backends, readFileSync(backends, 'utf8').replace('type: sql', 'type: sql\ntls: false'));
  return copy;
}
