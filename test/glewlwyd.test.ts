import { type ChildProcess, spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { decodeJwt } from 'jose';
import * as oidc from 'openid-client';
import { clientSecret } from '#oauth';
import { freePort } from '../apps/cli/src/dev/free-port.ts';
import { Agent } from './support/agent.ts';
import { eventually } from './support/eventually.ts';
import { type MockBackend, startMockBackend } from './support/mock-backend.ts';
import { readOf } from './support/reads.ts';
import { describeWithPrograms } from './support/requirements.ts';
import { type Stack, startStack } from './support/stack.ts';
import { temporaryFolder } from './support/temporary-folder.ts';

const SECRET = 'client-secret';

/** Debian's glewlwyd on loopback, with a database of its own. */
function spawnGlewlwyd(port: number): ChildProcess {
  const folder = temporaryFolder();
  const database = new DatabaseSync(join(folder, 'db'));
  database.exec(readFileSync('/usr/share/dbconfig-common/data/glewlwyd/install/sqlite3', 'utf8'));
  database.close();
  const modules = {
    user_module: 'user',
    client_module: 'client',
    user_auth_scheme_module: 'scheme',
    plugin_module: 'plugin',
  };
  const settings = [
    `port=${port} bind_address="127.0.0.1" external_url="http://127.0.0.1:${port}" api_prefix="api" login_url="login.html"`,
    'log_mode="console" log_level="ERROR" cookie_secure=0 admin_scope="g_admin" profile_scope="g_profile" hash_algorithm="SHA512"',
    ...Object.entries(modules).map(([name, path]) => `${name}_path="/usr/lib/glewlwyd/${path}"`),
    `database={ type="sqlite3" path="${join(folder, 'db')}" };`,
  ];
  writeFileSync(join(folder, 'conf'), settings.join('\n'));
  return spawn('glewlwyd', ['--config-file', join(folder, 'conf')], { stdio: 'ignore' });
}

async function setUp(api: string): Promise<void> {
  let cookie = '';
  const post = async (path: string, body: object) => {
    const response = await fetch(`${api}/${path}/`, {
      method: 'POST',
      headers: { cookie, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`glewlwyd refused ${path}: ${response.status} ${await response.text()}`);
    cookie ||= response.headers.get('set-cookie')!.split(';')[0]!;
  };
  await eventually(() => post('auth', { username: 'admin', password: 'password' })); // As its own schema creates them.
  const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });
  const enabled = ['auth-type-client-enabled', 'allow-non-oidc', 'jwks-show', 'oauth-dpop-allowed'];
  const parameters = {
    iss: `${api}/oidc`,
    'jwks-private': JSON.stringify({ keys: [{ ...key, kid: 'one', alg: 'RS256' }] }),
    'oauth-dpop-iat-duration': 60,
    ...Object.fromEntries(enabled.map((name) => [name, true])),
  };
  await post('mod/plugin', { module: 'oidc', name: 'oidc', parameters });
  for (const name of ['mcpbus', 'erp']) await post('scope', { name });
  const client = {
    confidential: true,
    client_secret: SECRET,
    scope: ['mcpbus', 'erp'],
    token_endpoint_auth_method: ['client_secret_basic'],
    authorization_type: ['client_credentials'],
  };
  for (const client_id of ['batch', 'stranger', 'fabric']) await post('client', { client_id, ...client });
}

describeWithPrograms(['glewlwyd'], 'client credentials from an independent provider, glewlwyd', () => {
  let glewlwyd: ChildProcess, issuer: string, stack: Stack, backend: MockBackend;

  beforeAll(async () => {
    const port = await freePort();
    [glewlwyd, issuer, backend] = [
      spawnGlewlwyd(port),
      `http://127.0.0.1:${port}/api/oidc`,
      await startMockBackend(() => ({})),
    ];
    await setUp(`http://127.0.0.1:${port}/api`);
    const auth = {
      type: 'client-credentials',
      tokenUrl: `${issuer}/token`,
      clientId: 'fabric',
      secret: 'erp-client',
      scopes: ['erp'],
    };
    stack = await startStack({
      // glewlwyd makes the scope a token's audience.
      config: { identity: { issuers: [{ issuer, name: 'glewlwyd', audience: 'mcpbus' }] } },
      secrets: { sales: { 'erp-client': SECRET } },
      documents: [
        ...readOf('erp', backend.url, { auth }),
        ...readOf('hr', backend.url),
        { kind: 'Entitlement', name: 'erp', capabilities: ['erp.read'] },
        { kind: 'Client', name: 'batch', issuer: 'glewlwyd', entitlements: ['erp'] },
      ],
    });
  });

  afterAll(() => Promise.all([stack?.stop(), backend.stop(), glewlwyd.kill() && once(glewlwyd, 'exit')]));

  const clientOf = (id: string) =>
    oidc.discovery(new URL(issuer), id, undefined, clientSecret(SECRET), {
      execute: [oidc.allowInsecureRequests],
    });
  const agentOf = async (id: string, scope = 'mcpbus') =>
    new Agent(stack.mcpUrl, (await oidc.clientCredentialsGrant(await clientOf(id), { scope })).access_token);

  test('its token reaches the entitlement, and the backend gets another of its tokens', async () => {
    const agent = await agentOf('batch');
    expect((await agent.call('erp_read')).outcome).toBe('allow');
    expect((await agent.call('hr_read')).error.code).toBe(-32602);
    expect(backend.requests.map(({ headers }) => decodeJwt(headers.authorization!.slice(7)))).toMatchObject([
      { iss: issuer, client_id: 'fabric', aud: 'erp' },
    ]);
  });

  test('its token for another audience, or for an undeclared client, is refused', async () => {
    expect((await (await agentOf('batch', 'erp')).call('erp_read')).status).toBe(401);
    expect((await (await agentOf('stranger')).call('erp_read')).status).toBe(403);
  });

  test('its DPoP-bound token works with a proof, and not without', async () => {
    const client = await clientOf('batch');
    const DPoP = oidc.getDPoPHandle(client, await oidc.randomDPoPKeyPair());
    const { access_token } = await oidc.clientCredentialsGrant(client, { scope: 'mcpbus' }, { DPoP });
    const headers = new Headers({ 'content-type': 'application/json', accept: 'application/json, text/event-stream' });
    const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params });
    expect(
      (await oidc.fetchProtectedResource(client, access_token, new URL(stack.mcpUrl), 'POST', body, headers, { DPoP }))
        .status,
    ).toBe(200);
    expect((await new Agent(stack.mcpUrl, access_token).call('erp_read')).status).toBe(401);
  });
});
