import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { tokenMinter } from '../apps/cli/src/dev/identity-provider/mint.ts';
import { Browser } from './support/browser.ts';
import { cliMain, runCli, testEnvironment } from './support/cli.ts';
import { eventually } from './support/eventually.ts';
import { type MockBackend, startMockBackend } from './support/mock-backend.ts';
import { readOf } from './support/reads.ts';
import { type Stack, startStack } from './support/stack.ts';
import { temporaryFolder } from './support/temporary-folder.ts';

let stack: Stack, backend: MockBackend;

beforeAll(async () => {
  backend = await startMockBackend();
  const input = {
    type: 'object',
    properties: { id: { type: 'integer' }, region: { type: 'string', 'x-mcp-header': 'Region' } },
  };
  stack = await startStack({
    documents: [
      ...readOf('orders', backend.url, {}, { input }),
      { kind: 'Entitlement', name: 'orders', capabilities: ['orders.read'] },
      { kind: 'Client', name: 'desktop', entitlements: [{ name: 'orders', groups: ['sales'] }] },
      { kind: 'Client', name: 'batch', entitlements: ['orders'] },
    ],
  });
});

afterAll(() => Promise.all([stack?.stop(), backend.stop()]));

const ANA = { name: 'ana', groups: 'sales, role:auditor:sales' };
const deployment = () => ({ MCPBUS_URL: stack.url, XDG_CONFIG_HOME: temporaryFolder() });

/** Runs a command that prints a link to sign in at. */
async function withLink(args: string[], env: Record<string, string>, input = '') {
  const child = spawn(process.execPath, [cliMain, ...args], { env: testEnvironment(env) });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (chunk) => (output[name] += chunk));
  child.stdin.end(input);
  const done = once(child, 'close').then(([status]) => ({ status, ...output }));
  await eventually(() => output.stderr.includes('\n'));
  return { link: /^Sign in at (\S+)/.exec(output.stderr)?.[1] ?? output.stderr, done };
}

test('a desktop host finds the provider, registers, and signs its user in', async () => {
  const kept: any = {};
  const redirectUrl = 'http://127.0.0.1:9/callback';
  const authProvider = {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: 'none' },
    clientInformation: () => kept.client,
    saveClientInformation: (client: any) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens: any) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier: string) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery: any) => void (kept.discovery = discovery),
    redirectToAuthorization: (url: URL) => void (kept.link = url.href),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(stack.mcpUrl), { authProvider });
  const [host, first, browser] = [new Client({ name: 'host', version: '1' }), transport(), new Browser(stack)];
  await expect(host.connect(first)).rejects.toThrow(UnauthorizedError);

  const back = await browser.signIn(
    await browser.open(kept.link),
    { ...ANA, client: 'desktop' },
    { until: redirectUrl },
  );
  await first.finishAuth(new URL(back.url).searchParams);
  kept.tokens.access_token = 'expired'; // The host must refresh it.
  await host.connect(transport());
  expect((await host.callTool({ name: 'orders_read', arguments: {} })).structuredContent).toMatchObject({
    url: '/orders',
  });
  await host.close();
});

describe('a browser', () => {
  async function signedIn(fields = ANA, next = '/auth/me') {
    const browser = new Browser(stack);
    const form = await browser.open(`${stack.url}/auth/login?next=${encodeURIComponent(next)}`);
    return { browser, page: await browser.signIn(form, fields) };
  }
  const post = (browser: Browser, path: string, origin?: string) =>
    browser.open(stack.url + path, {
      method: 'POST',
      body: '{}',
      headers: { 'content-type': 'application/json', ...(origin && { origin }) },
    });

  test('gets a session that scripts cannot read, with the roles of its groups', async () => {
    const { browser, page } = await signedIn();
    expect(JSON.parse(page.text)).toEqual({
      name: 'ana',
      groups: ['sales', 'role:auditor:sales'],
      roles: { auditor: ['sales'] },
    });
    expect(browser.cookiesSet.find((line) => line.includes('-session-0'))).toMatch(/HttpOnly; SameSite=Lax/);
    expect((await post(browser, '/api/AuditService/Query', stack.url)).status).toBe(200);
    expect((await post(browser, '/mcp', stack.url)).status).not.toBe(200);

    expect((await post(browser, '/auth/logout', stack.url)).status).toBe(204);
    expect((await post(browser, '/api/AuditService/Query', stack.url)).status).toBe(401);
  });

  test("cannot be made to use its session from another site's page", async () => {
    const { browser } = await signedIn();
    for (const origin of [undefined, 'null', 'http://127.0.0.1:9', stack.url.replace('127.0.0.1', 'localhost')])
      expect((await post(browser, '/api/AuditService/Query', origin)).status).toBe(403);
  });

  test('holds two hundred groups', async () => {
    const groups = Array.from({ length: 200 }, () => crypto.randomUUID());
    const { page } = await signedIn({ name: 'ana', groups: groups.join(' ') });
    expect(JSON.parse(page.text).groups).toEqual(groups);
  });

  test.each(['//other.example', 'https://other.example', '@other.example'])('is not sent on to %s', async (next) => {
    expect((await signedIn(ANA, next)).page.url.startsWith(`${stack.url}/console`)).toBe(true);
  });

  test('cannot finish a sign-in that another began', async () => {
    const [eve, victim] = [new Browser(stack), new Browser(stack)];
    const callback = await eve.signIn(await eve.open(`${stack.url}/auth/login`), { name: 'eve' }, { until: stack.url });
    await victim.open(`${stack.url}/auth/login`);
    expect((await victim.open(callback.url)).status).toBe(403);
    expect((await victim.open(`${stack.url}/auth/me`)).status).toBe(401);
  });

  test('gets nothing from the dev provider without the passcode', async () => {
    const browser = new Browser(stack);
    const refused = await browser.submit(await browser.open(`${stack.url}/auth/login`), { ...ANA, passcode: 'guess' });
    expect([refused.status, new URL(refused.url).origin]).toEqual([403, stack.issuer]);
  });
});

describe('mcpbus login', () => {
  const audit = (env: Record<string, string>) => runCli(['audit', 'query', '--json'], { env });

  test('signs in from a browser, renews for commands that run together, and signs out', async () => {
    const [env, browser] = [deployment(), new Browser(stack)];
    const { link, done } = await withLink(['login', '--no-browser'], env);
    await browser.signIn(await browser.open(link), ANA);
    expect(await done).toMatchObject({ status: 0 });

    const folder = join(env.XDG_CONFIG_HOME, 'mcpbus/logins');
    const file = join(folder, readdirSync(folder)[0]!);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), access: 'old', renewAtMs: 0 }));
    expect(await Promise.all([audit(env), audit(env)])).toMatchObject([{ status: 0 }, { status: 0 }]);

    await runCli(['logout'], { env });
    expect(await audit(env)).toMatchObject({ status: 1, stderr: expect.stringContaining('mcpbus login') });
  });

  test('signs in with a code on another device', async () => {
    const [env, browser] = [deployment(), new Browser(stack)];
    const { link, done } = await withLink(['login', '--device'], env);
    let page = await browser.open(link);
    while (!page.url.includes('/interaction/')) page = await browser.submit(page);
    expect((await browser.signIn(page, ANA)).text).toContain('Signed in');
    expect(await done).toMatchObject({ status: 0 });
    expect(await audit(env)).toMatchObject({ status: 0 });
  });

  test('is not needed with a token in a file, which is never sent in the clear', async () => {
    const MCPBUS_TOKEN_FILE = join(temporaryFolder({ token: `${await stack.operatorToken()}\n` }), 'token');
    expect(await audit({ ...deployment(), MCPBUS_TOKEN_FILE })).toMatchObject({ status: 0 });
    expect(await audit({ MCPBUS_URL: 'http://bus.invalid', MCPBUS_TOKEN_FILE })).toMatchObject({ status: 2 });
  });
});

describe('mcpbus connect', () => {
  const meta =
    '"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}';
  const call = `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"orders_read","arguments":{"id":12345678901234567891},${meta}}}\n`;

  test.each(['legacy', 'auto'] as const)('serves the official client over stdio (%s)', async (mode) => {
    const host = new Client({ name: 'host', version: '1' }, { versionNegotiation: { mode } });
    const args = [cliMain, 'connect', 'desktop', '--user', 'ana', '--group', 'sales'];
    await host.connect(
      new StdioClientTransport({
        command: process.execPath,
        args,
        env: testEnvironment({ MCPBUS_DATA: stack.data.root }) as any,
      }),
    );
    expect((await host.listTools()).tools.map(({ name }) => name)).toContain('orders_read');
    const { structuredContent } = await host.callTool({ name: 'orders_read', arguments: { region: 'Zürich' } });
    expect(structuredContent).toMatchObject({ url: '/orders?region=Z%C3%BCrich' });
    await host.close();
  });

  test('signs its user in once, and loses no digit', async () => {
    const [env, browser] = [deployment(), new Browser(stack)];
    const { link, done } = await withLink(['connect', 'desktop', '--no-browser'], env, call);
    await browser.signIn(await browser.open(link), ANA);
    expect((await done).stdout).toContain('/orders?id=12345678901234567891');
    expect(await runCli(['connect', 'desktop', '--no-browser'], { env, input: call })).toMatchObject({
      stderr: '',
      stdout: expect.stringContaining('"allow"'),
    });
  });

  test('uses a client secret, and answers a request that the bus refuses', async () => {
    const mint = await tokenMinter(stack.data.root);
    const as = (client: string) =>
      runCli(['connect', client], {
        env: { ...deployment(), MCPBUS_CLIENT_SECRET: mint.clientSecret(client) },
        input: call,
      });
    const [known, unknown] = await Promise.all([as('batch'), as('stranger')]);
    expect(known.json).toMatchObject([{ id: 7, result: { _meta: { 'mcpbus/decision': { outcome: 'allow' } } } }]);
    expect(unknown.json).toMatchObject([{ id: 7, error: { message: expect.any(String) } }]);
  });
});
