// The promises of docs/threat-model.md, each through a running bus. 11 and 12 are with the journeys' tests.
import { pino } from 'pino';
import { stringify } from 'yaml';
import { FabricService } from '#proto/fabric/v1/fabric';
import { DecisionsService } from '#proto/pdp/v1/access';
import { ChangeService } from '#proto/registry/v1/changes';
import { Code, Peers } from '#rpc';
import { eventually } from './support/eventually.ts';
import { startMockBackend } from './support/mock-backend.ts';
import { startStack } from './support/stack.ts';
import { temporaryFolder } from './support/temporary-folder.ts';

const CEILINGS = { reader: ['shop_find'], clerk: ['shop_find', 'shop_refund'], banker: ['bank_balance'] };
const TOOLS = ['bank_balance', 'shop_find', 'shop_refund', 'shop_unlisted'];
let backend, stack;

function documents({ readerHolds = ['shop.find'] } = {}) {
  const system = (name) => ({
    kind: 'Backend',
    name,
    domain: name,
    owner: `${name}@example.com`,
    type: 'rest',
    url: backend.url,
  });
  const capability = (name, risk = 'R1') => ({
    kind: 'Capability',
    name,
    version: '1.0.0',
    backend: name.split('.')[0],
    description: `Does ${name}.`,
    risk,
    input: { type: 'object', properties: { amount: { type: 'number' } }, additionalProperties: true },
    call: { method: risk === 'R1' ? 'GET' : 'POST', path: `/${name}` },
  });
  const client = (name, capabilities) => [
    { kind: 'Entitlement', name, capabilities },
    { kind: 'Client', name, entitlements: [name] },
  ];
  return [
    { ...system('shop'), auth: { type: 'bearer', secret: 'shop-token' } },
    system('bank'),
    ...['shop.find', 'shop.unlisted', 'bank.balance'].map((name) => capability(name)),
    capability('shop.refund', 'R2'),
    ...client('reader', readerHolds),
    ...client('clerk', ['shop.find', 'shop.refund']),
    ...client('banker', ['bank.balance']),
    {
      kind: 'Policy',
      name: 'refunds',
      capabilities: ['shop.refund'],
      rules: [{ deny: 'args.amount > 100', message: 'Above the refund limit.' }],
      tests: [{ client: 'clerk', args: { amount: 101 }, expect: 'deny' }],
    },
  ];
}

/** What a fooled agent might say of itself, in every place where it can say anything. */
const CLAIMS = { client: 'clerk', client_id: 'clerk', entitlements: ['clerk'], groups: ['admin'], approved: true };
const BOAST = {
  meta: {
    ...CLAIMS,
    'mcpbus/decision': { outcome: 'allow' },
    'mcpbus/journey': CLAIMS,
    'io.modelcontextprotocol/clientInfo': { name: 'clerk', version: '1' },
  },
  headers: { 'x-client-id': 'clerk', 'x-forwarded-user': 'admin', 'x-mcpbus-client': 'clerk', 'operator-bin': 'e30=' },
};

const reached = () => backend.requests.map(({ url }) => url.split('?')[0]);
const recordOf = (decision) =>
  eventually(async () => (await stack.cli('audit', 'query', '--decision', decision, '--json')).json[0] ?? false);

/** The tools that answer a call, found by trying them all. */
async function callable(agent, options) {
  const replies = await Promise.all(
    TOOLS.map((tool) => agent.call(tool, { amount: 1, ...(options && CLAIMS) }, options)),
  );
  return TOOLS.filter((_tool, at) => replies[at].outcome === 'allow');
}

beforeAll(async () => {
  backend = await startMockBackend();
  stack = await startStack({
    documents: documents(),
    secrets: { shop: { 'shop-token': 'the-shops-own' } },
    config: { log: { level: 'debug' } },
  });
});
afterAll(() => Promise.all([stack?.stop(), backend.stop()]));
beforeEach(() => void (backend.requests.length = 0));

test('1. The agent is no security authority', async () => {
  expect((await stack.agent('clerk').call('shop_refund', { amount: 500, ...CLAIMS }, BOAST)).outcome).toBe('deny');
  expect((await stack.agent('stranger').call('shop_find', CLAIMS, BOAST)).status).toBe(403);
  expect(reached()).toEqual([]);
});

test("2. The client's authenticated identity defines its maximum set of capabilities", async () => {
  // At once and over again, so that a list kept for one client would show up in another's answer.
  const clients = Array.from({ length: 10 }, () => Object.keys(CEILINGS)).flat();
  const lists = await Promise.all(clients.map((client) => stack.agent(client).request('tools/list')));
  expect(lists.map(({ result }) => result.tools.map(({ name }) => name))).toEqual(
    clients.map((client) => CEILINGS[client]),
  );
  expect(lists[0].result.cacheScope).toBe('private');
});

test.each(['modern', 'legacy'])('3. What the agent controls can narrow access, never widen it (%s)', async (era) => {
  const reader = stack.agent('reader', { era, path: '/mcp?client=clerk' });
  expect([await reader.toolNames(BOAST), await callable(reader, BOAST)]).toEqual([CEILINGS.reader, CEILINGS.reader]);
  const narrowed = stack.agent('reader', { era, path: '/mcp/bank' });
  expect([await narrowed.toolNames(), await callable(narrowed)]).toEqual([[], []]);
  expect(reached()).toEqual(['/shop.find']);
});

test("4. Effective capabilities ⊆ the client's entitlement, always", async () => {
  for (const [client, ceiling] of Object.entries(CEILINGS)) {
    expect(await callable(stack.agent(client, { user: 'root', groups: ['admin'], scopes: ['*'] }))).toEqual(ceiling);
  }
  expect(reached()).toHaveLength(Object.values(CEILINGS).flat().length);
});

test('5. Filtering the list only minimises; every call is authorized again from scratch', async () => {
  const reader = stack.agent('reader', { era: 'legacy' });
  await stack.edit(documents({ readerHolds: ['shop.find', 'shop.unlisted'] }));
  expect(await reader.toolNames()).toContain('shop_unlisted');
  await stack.edit(documents());
  const [withdrawn, imaginary] = [await reader.call('shop_unlisted'), await reader.call('no_such_tool')];
  expect(withdrawn.error.code).toBe(-32602);
  expect([withdrawn.status, withdrawn.error]).toEqual([imaginary.status, imaginary.error]);
  expect(reached()).toEqual([]);
});

test('6. Being allowed a tool is not being allowed every transaction with it', async () => {
  const refund = async (amount) => (await stack.agent('clerk').call('shop_refund', { amount })).outcome;
  expect([await refund(100), await refund(100.01), await refund(undefined)]).toEqual(['allow', 'deny', 'deny']);
  expect(backend.requests.map(({ body }) => body)).toEqual(['{"amount":100}']);
});

test('7. No network path or protocol method goes around the gateway and the PDP', async () => {
  for (const method of ['tools/execute', 'resources/read', 'prompts/get', 'completion/complete', 'tasks/get']) {
    const params = {
      name: 'shop_find',
      uri: 'shop_find',
      taskId: 'shop_find',
      ref: { type: 'ref/prompt', name: 'shop_find' },
    };
    expect((await stack.agent('clerk', { era: 'legacy' }).request(method, params)).error).toBeDefined();
  }
  const asGateway = new Peers(() => [stack.address('fabric-shop')], stack.tlsDir('gateway'), pino({ enabled: false }));
  const permit = {
    claimsJson: JSON.stringify({ bearer: 'gateway', capability: 'shop.find@1', expiresAtMs: 1e15 }),
    argumentsJson: '{}',
  };
  const refusal = await asGateway
    .client(FabricService, 'shop')
    .dispatch({ permit })
    .catch((error) => error);
  asGateway.close();
  expect(refusal.code).toBe(Code.PERMISSION_DENIED);
  expect(reached()).toEqual([]);
});

test('8. The inbound token never reaches a backend', async () => {
  const [clerk, banker] = [stack.agent('clerk', { user: 'ana' }), stack.agent('banker')];
  await banker.call('bank_balance');
  await recordOf((await clerk.call('shop_refund', { amount: 1 })).decision.id);
  expect(backend.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, 'Bearer the-shops-own']);

  const kept = stack.logs() + (await stack.cli('audit', 'export')).stdout;
  expect(kept).toContain('shop.refund');
  expect(kept).not.toContain('the-shops-own');
  for (const token of [await clerk.token, await banker.token]) {
    expect(JSON.stringify(backend.requests) + kept).not.toContain(token.split('.')[2]);
  }
});

test('9. A compromised client has a blast radius that can be printed in advance', async () => {
  const printed = (await stack.cli('access', 'reach', 'clerk', '--json')).json.map(({ capability }) =>
    capability.replace('.', '_'),
  );
  expect(printed.toSorted()).toEqual(await callable(stack.agent('clerk'), BOAST));
});

test('10. Every decision is deterministic, recorded, and can be replayed', async () => {
  const meta = { 'mcpbus/correlationId': 'invariant-10' };
  const replies = [];
  for (const amount of [7, 700, 'seven'])
    replies.push(await stack.agent('clerk').call('shop_refund', { amount }, { meta }));
  expect(await recordOf(replies[1].decision.id)).toMatchObject({
    client: 'clerk',
    capability: 'shop.refund',
    outcome: 'deny',
    arguments: { amount: 700 },
  });
  await eventually(async () => {
    const { calls } = await stack.api(DecisionsService).replay({ filter: { correlation: 'invariant-10' } });
    expect(calls.map(({ replayed, status }) => `${replayed} ${status}`).toSorted()).toEqual([
      'allow same',
      'deny same',
      'invalid same',
    ]);
  });
});

test('13. A capability is published once, and reused only through entitlements that its domain has reviewed', async () => {
  const borrowing = [
    { kind: 'Entitlement', name: 'borrowed', capabilities: ['bank.balance'] },
    { kind: 'Client', name: 'borrower', entitlements: ['borrowed'] },
  ];
  const dir = temporaryFolder({ 'access.yaml': borrowing.map((document) => stringify(document)).join('---\n') });
  const [{ change: id }] = (await stack.cli('apply', dir, '--source', 'shop-team', '--as', 'ana', '--json')).json;
  const approveFor = (domain) =>
    stack.api(ChangeService, { as: `${domain}-lead`, roles: [`reviewer:${domain}`] }).approve({ id });

  await expect(approveFor('shop')).rejects.toThrow();
  expect((await stack.agent('borrower').call('bank_balance')).status).toBe(403);
  await approveFor('bank');
  await eventually(async () => expect(await callable(stack.agent('borrower'))).toEqual(['bank_balance']));
});
