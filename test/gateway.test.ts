import { once } from 'node:events';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { eventually } from './support/eventually.ts';
import { startMockBackend } from './support/mock-backend.ts';
import { startStack } from './support/stack.ts';

const CALL = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'find', arguments: {} } };
let backend, stack, agent, legacy;

beforeAll(async () => {
  backend = await startMockBackend();
  stack = await startStack({
    config: { gateway: { origins: ['https://app.example'], hosts: ['bus.example'], calls: 16 } },
    documents: `
      { kind: Backend, name: erp, domain: support, owner: erp@example.com, type: rest, url: "${backend.url}" }\n---
      { kind: Capability, name: erp.find, alias: find, version: 1.0.0, backend: erp, description: Finds., risk: R1,
        input: { type: object, properties: { value: {} } }, call: { method: GET, path: /find } }\n---
      { kind: Entitlement, name: read, capabilities: [erp.find] }\n---
      { kind: Client, name: agent, entitlements: [read] }\n---
      { kind: Client, name: neighbour, entitlements: [read] }`,
  });
  [agent, legacy] = [stack.agent('agent'), stack.agent('agent', { era: 'legacy' })];
});
afterAll(() => Promise.all([stack?.stop(), backend.stop()]));
beforeEach(() => void (backend.requests.length = 0));

/** Asserts the refusal, and that nothing was forwarded. */
function expectRefusal(reply, status, code, message = /./) {
  expect({ status: reply.status, ...reply.error }).toMatchObject({
    status,
    code,
    message: expect.stringMatching(message),
  });
  expect(backend.requests).toEqual([]);
}

describe('a request from another site', () => {
  test.each([
    { origin: 'https://evil.example' },
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
    { host: 'evil.example' },
  ])('is refused with %j', async (headers) =>
    expectRefusal(await agent.call('find', {}, { headers }), 403, -32600, /not allowed/),
  );

  test('is answered if the settings name its origin and host', async () => {
    const reply = await agent.call('find', {}, { headers: { origin: 'https://app.example', host: 'bus.example' } });
    expect([reply.outcome, reply.headers['access-control-allow-origin']]).toEqual(['allow', 'https://app.example']);
  });

  test('never reaches the operator API', async () => {
    const headers = { origin: 'https://app.example', authorization: `Bearer ${await stack.operatorToken()}` };
    expect((await fetch(`${stack.url}/api/AuditService/Query`, { method: 'POST', headers })).status).toBe(403);
  });
});

test('a request with no token is told where to get one', async () => {
  const reply = await stack.agent(null).call('find');
  expect(reply.status).toBe(401);
  const [, metadataUrl] = /resource_metadata="(.+?)"/.exec(reply.headers['www-authenticate']);
  const metadata = await (await fetch(metadataUrl)).json();
  expect(metadata).toMatchObject({ resource: stack.mcpUrl, authorization_servers: [stack.issuer] });
});

test.each([
  ['mcp-name', 'other'],
  ['mcp-name', undefined],
  ['mcp-name', '=?base64?***?='],
  ['mcp-method', 'tools/list'],
  ['mcp-method', undefined],
  ['mcp-protocol-version', '2025-11-25'],
])('the header %s: %s disagrees with the body', async (name, value) => {
  expectRefusal(await agent.call('find', {}, { headers: { [name]: value } }), 400, -32020);
});

test('a header may be in Base64, and is held to the body in the session era too', async () => {
  expectRefusal(await legacy.call('find', {}, { headers: { 'mcp-name': 'other' } }), 400, -32020);
  expect((await agent.call('find', {}, { headers: { 'mcp-name': '=?base64?ZmluZA==?=' } })).outcome).toBe('allow');
});

test.each([
  ['a batch', [CALL], -32600, /Batch/],
  ['broken JSON', '{"jsonrpc":', -32700, /JSON/],
  ['a call with no id', { ...CALL, id: undefined }, -32600, /id/],
  ['an id that is an object', { ...CALL, id: {} }, -32600, /id/],
  [
    'nesting past the limit',
    JSON.stringify(CALL).replace('{}', `{"value":${'['.repeat(62)}${']'.repeat(62)}}`),
    -32600,
    /nesting limit of 64/,
  ],
  [
    'nesting far past it',
    `${'['.repeat(500_000)}12345678901234567890${']'.repeat(500_000)}`,
    -32600,
    /nesting limit of 64/,
  ],
])('%s is refused', async (_what, body, code, message) => expectRefusal(await legacy.post(body), 400, code, message));

test('an unknown method is refused in either era', async () => {
  expectRefusal(await agent.request('admin/run'), 404, -32601);
  expectRefusal(await legacy.request('admin/run'), 200, -32601);
});

test('an unsupported version is told the supported ones', async () => {
  const options = {
    meta: { 'io.modelcontextprotocol/protocolVersion': '2099-01-01' },
    headers: { 'mcp-protocol-version': '2099-01-01' },
  };
  const reply = await agent.call('find', {}, options);
  expectRefusal(reply, 400, -32022);
  expect(reply.error.data).toMatchObject({
    requested: '2099-01-01',
    supported: expect.arrayContaining(['2026-07-28']),
  });
});

test('a large or compressed request is refused before it is read', async () => {
  expectRefusal(
    await legacy.post('', { headers: { 'content-length': String(4 * 2 ** 20 + 1) } }),
    413,
    -32600,
    /4 MiB/,
  );
  const compressed = gzipSync(JSON.stringify(CALL)).toString('latin1');
  expectRefusal(await legacy.post(compressed, { headers: { 'content-encoding': 'gzip' } }), 415, -32600, /compressed/);
});

test('an id comes back with all its digits', async () => {
  expect((await legacy.post(JSON.stringify(CALL).replace('"id":1', '"id":9007199254740993'))).text).toContain(
    '"id":9007199254740993,',
  );
});

test("one client's slow senders use up its own share, and nobody else's", async () => {
  const head = `POST /mcp HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${await agent.token}\r\ncontent-type: application/json`;
  const sockets = Array.from({ length: 5 }, () => connect(Number(new URL(stack.url).port), '127.0.0.1'));
  for (const socket of sockets) socket.on('error', () => {}).write(`${head}\r\ncontent-length: 100\r\n\r\n{`);
  // The share is four. A call made before the fifth is turned away could take the place of one of them.
  const [refusal] = await Promise.any(sockets.map((socket) => once(socket, 'data')));
  expect(String(refusal)).toMatch(/^HTTP\/1.1 429/);
  expect((await agent.call('find')).status).toBe(429);
  expect((await stack.agent('neighbour').call('find')).outcome).toBe('allow');
  for (const socket of sockets) socket.destroy();
  await eventually(async () => expect((await agent.call('find')).outcome).toBe('allow'));
});

test('the operator API serves only the methods that name a role', async () => {
  const headers = { authorization: `Bearer ${await stack.operatorToken()}`, 'content-type': 'application/json' };
  const statusOf = async (method, body = '{}') =>
    (await fetch(`${stack.url}/api/${method}`, { method: 'POST', headers, body })).status;
  expect(await statusOf('AuditService/Query')).toBe(200);
  expect(await statusOf('AuditService/Query', '{"filtre":{}}')).toBe(400);
  for (const method of ['PdpService/Decide', 'FabricService/Dispatch', 'LedgerService/Append'])
    expect(await statusOf(method)).toBe(404);
});
