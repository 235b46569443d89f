import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createRemoteJWKSet, jwtVerify } from 'jose';
import { runCli } from '../../../test/support/cli.ts';
import { temporaryFolder } from '../../../test/support/temporary-folder.ts';
import { startIdentityProvider } from '../src/dev/identity-provider/index.ts';

const busUrl = 'http://127.0.0.1:8080';

test('a token outlives a restart of the provider, whose keys only their owner can read', async () => {
  const dataDir = temporaryFolder();
  await (await startIdentityProvider({ dataDir, busUrl })).close();
  const { stdout } = await runCli(['token', 'app', '--user', 'ana', '--group', 'a', '--group', 'b', '--scope', 's'], {
    env: { MCPBUS_DATA: dataDir },
  });

  const { issuer, close } = await startIdentityProvider({ dataDir, busUrl });
  const keys = createRemoteJWKSet(new URL(`${issuer}/jwks`));
  const { payload } = await jwtVerify(stdout.trim(), keys, { issuer, audience: `${busUrl}/mcp` }).finally(close);
  expect(payload).toMatchObject({ client_id: 'app', sub: 'ana', groups: ['a', 'b'], scope: 's' });
  const folder = join(dataDir, 'identity-provider');
  expect(['.', ...readdirSync(folder)].map((name) => statSync(join(folder, name)).mode & 0o077)).toEqual([0, 0]);
});

test.each([
  [['app'], 1, 'No dev stack has run'],
  [['app', '--group', 'a'], 2, '--user'],
])('mcpbus token %j says what is wrong', async (args, status, message) => {
  const result = await runCli(['token', ...args], { env: { MCPBUS_DATA: temporaryFolder() } });
  expect(result).toMatchObject({ status, stdout: '', stderr: expect.stringContaining(message) });
});
