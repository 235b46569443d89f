// Usage: identity-provider.js FOLDER
// The provider of `mcpbus dev`, standing in for a company's own. Whoever has its passcode can be anybody.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { join } from 'node:path';
import { createProvider } from '../../apps/cli/src/dev/identity-provider/provider.ts';
import { passcodeOf } from '../../apps/cli/src/dev/identity-provider/sign-in-form.ts';
import { readState } from '../../apps/cli/src/dev/identity-provider/state.ts';
import { Store } from '../../apps/cli/src/dev/identity-provider/store.ts';

const [folder = ''] = process.argv.slice(2);
const state = await readState(folder);
if (!state) throw new Error(`${folder} has not been set up.`);

const handle = (await createProvider(state, new Store(join(folder, 'grants.json')))).callback();
const { protocol, port } = new URL(state.issuer);
const tls = (name: string): Buffer => readFileSync(join(folder, 'tls', name));
const server =
  protocol === 'https:' ? createHttpsServer({ cert: tls('tls.crt'), key: tls('tls.key') }) : createServer();
server.on('request', (request, response) => void handle(request, response));
server.listen(Number(port || 443), '0.0.0.0', () => console.log(`ready; the passcode is ${passcodeOf(state)}`));
