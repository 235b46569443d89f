import { pino } from 'pino';
import { RevocationService } from '#proto/entitlements/v1/revocation';
import { PdpService, Verdict } from '#proto/pdp/v1/pdp';
import { Peers } from '#rpc';
import { type MockBackend, startMockBackend } from './support/mock-backend.ts';
import { type Stack, startStack } from './support/stack.ts';

let stack: Stack;
let backend: MockBackend;

const takes = (name: string) => ({
  type: 'object',
  properties: { [name]: { type: 'string', description: `The ${name}.` } },
  required: [name],
});
const capability = (name: string, more: object = {}) => ({
  kind: 'Capability',
  name,
  backend: name.split('.')[0],
  description: `Does ${name}.`,
  risk: 'R1',
  call: { method: 'GET', path: `/${name}` },
  ...more,
});

const documents = (crmDescription = 'Finds a customer by name.') => [
  ...['erp', 'crm'].map((name) => ({
    kind: 'Backend',
    name,
    domain: name,
    owner: 'team@example.com',
    type: 'rest',
    url: backend.url,
  })),
  ...['erp.a', 'erp.b', 'erp.c', 'erp.staff'].map((name) => capability(name)),
  capability('erp.note', { risk: 'R2', unrestricted: 'harmless', call: { method: 'POST', path: '/notes' } }),
  capability('erp.scoped', { scopes: ['erp:all'] }),
  capability('crm.find', { description: crmDescription, input: takes('name') }),
  capability('crm.merge', { description: 'Compares two customer records.', data: 'confidential' }),
  capability('crm.status', { risk: 'R0', data: 'public' }),
  capability('erp.policy', { type: 'resource', uri: 'erp://policies/returns' }),
  capability('erp.order', { type: 'resource', uri: 'erp://orders/{id}', input: takes('id') }),
  capability('erp.board', { type: 'resource', uri: 'erp://orders/board', data: 'confidential' }),
  capability('erp.greet', { type: 'prompt', input: takes('who') }),
  capability('erp.dismiss', { type: 'prompt', data: 'confidential' }),
  { kind: 'Entitlement', name: 'erp', capabilities: ['erp.*', 'erp.note'] },
  { kind: 'Entitlement', name: 'crm', capabilities: ['crm.*'] },
  { kind: 'Entitlement', name: 'searched', capabilities: ['crm.*', 'erp.staff'], search: true },
  { kind: 'Entitlement', name: 'anonymous', capabilities: ['crm.status'] },
  { kind: 'Client', name: 'clerk', entitlements: ['erp', 'crm'] },
  { kind: 'Client', name: 'seeker', entitlements: ['searched'] },
  {
    kind: 'Policy',
    name: 'staff',
    capabilities: ['erp.staff'],
    rules: [{ deny: 'user == null || user.name != "ann"' }],
    tests: [{ client: 'clerk', expect: 'hidden' }],
  },
  {
    kind: 'Policy',
    name: 'orders',
    capabilities: ['erp.order'],
    rules: [{ deny: 'args.id == "13"' }],
    tests: [{ client: 'clerk', args: { id: '13' }, expect: 'deny' }],
  },
];

beforeAll(async () => {
  backend = await startMockBackend(({ url }) => (url.startsWith('/erp.greet') ? 'Hello.' : { url }));
  stack = await startStack({ documents: documents(), config: { pdp: { pageSize: 3 } } });
}, 120_000);
beforeEach(() => void (backend.requests.length = 0));
afterAll(() => Promise.all([stack?.stop(), backend.stop()]));

describe('tool lists', () => {
  const everyday = ['crm_find', 'crm_status', 'erp_a', 'erp_b', 'erp_c', 'erp_note'];

  test('come in pages, and a cursor gives another caller only its own tools', async () => {
    const clerk = stack.agent('clerk');
    const { result } = await clerk.request('tools/list');
    expect(result.tools).toHaveLength(3);
    expect(await clerk.toolNames()).toEqual(everyday);
    expect((await stack.agent(null).request('tools/list', { cursor: result.nextCursor })).result.tools).toEqual([]);
    expect((await clerk.request('tools/list', { cursor: 'made up' })).error.code).toBe(-32602);
  });

  test('follow the user, the scopes and the endpoint, whoever asked before', async () => {
    const names = (options: object) => stack.agent('clerk', options).toolNames();
    expect(await names({ user: 'ann' })).toEqual([...everyday, 'erp_staff']);
    expect(await names({ user: 'bob' })).toEqual(everyday);
    expect(await names({ scopes: ['erp:all'] })).toEqual([...everyday, 'erp_scoped']);
    expect(await names({ path: '/mcp/crm' })).toEqual(['crm_find', 'crm_status']);
    expect((await stack.agent('clerk', { path: '/mcp/crm' }).call('erp_a')).error.code).toBe(-32602);
  });

  test('mark only reads as read-only', async () => {
    const tools = await stack.agent('clerk').listTools();
    expect(tools.filter(({ annotations }) => !annotations.readOnlyHint).map(({ name }) => name)).toEqual(['erp_note']);
  });

  test('a caller with no token has the public tools, and is asked for a token for any other name', async () => {
    const nobody = stack.agent(null);
    expect(await nobody.toolNames()).toEqual(['crm_status']);
    expect((await nobody.call('crm_status')).outcome).toBe('allow');
    expect([(await nobody.call('crm_find')).status, (await nobody.call('no_such_tool')).status]).toEqual([401, 401]);
  });
});

describe('resources and prompts', () => {
  const read = (uri: string) => stack.agent('clerk').request('resources/read', { uri });

  test('are listed within the view, each in its own list', async () => {
    const list = async (method: string) => (await stack.agent('clerk').request(method)).result;
    expect((await list('resources/list')).resources).toMatchObject([{ uri: 'erp://policies/returns' }]);
    expect((await list('resources/templates/list')).resourceTemplates).toMatchObject([
      { uriTemplate: 'erp://orders/{id}' },
    ]);
    expect((await list('prompts/list')).prompts).toMatchObject([
      { name: 'erp_greet', arguments: [{ name: 'who', required: true }] },
    ]);
  });

  test('a URI is normalised, and rules judge its variables', async () => {
    expect((await read('ERP://policies/x/../%72eturns')).outcome).toBe('allow');
    expect((await read('erp://orders/12')).result.contents[0].text).toContain('id=12');
    expect((await read('erp://orders/%31%33')).error.data).toMatchObject({ outcome: 'deny' });
    expect(backend.requests).toHaveLength(2);
  });

  test('a template is no way to a resource that is outside the view', async () => {
    for (const uri of ['erp://orders/board', 'erp://orders/%62oard', 'erp://nothing']) {
      expect((await read(uri)).error).toMatchObject({ code: -32602, message: 'Resource not found.' });
    }
    expect(backend.requests).toEqual([]);
  });

  test('a prompt is authorized like a tool, and is no tool', async () => {
    const clerk = stack.agent('clerk');
    const get = (name: string, args = {}) => clerk.request('prompts/get', { name, arguments: args });
    expect((await get('erp_greet', { who: 'ann' })).outcome).toBe('allow');
    expect((await get('erp_greet')).error.data).toMatchObject({ outcome: 'invalid' });
    expect((await get('erp_dismiss')).error).toEqual((await get('no_such_prompt')).error);
    expect((await clerk.call('erp_greet', { who: 'ann' })).error.code).toBe(-32602);
    expect(backend.requests).toHaveLength(1);
  });
});

describe('what the gateway is told', () => {
  const identity = {
    issuer: '',
    clientId: 'clerk',
    subject: 'clerk',
    certificate: [],
    user: null,
    scopes: [],
    senderConstrained: false,
  };
  const caller = { identityJson: JSON.stringify(identity) };
  let peers: Peers;

  beforeAll(() => {
    peers = new Peers(() => [stack.address('pdp')], stack.tlsDir('gateway'), pino({ level: 'silent' }));
  });
  afterAll(() => peers.close());

  test.each([
    ['ref/prompt', 'erp_greet', Verdict.DISPATCH, ''],
    ['ref/prompt', 'erp_dismiss', Verdict.NOT_FOUND, ''],
    ['ref/resource', 'erp://orders/{id}', Verdict.ANSWER, '{"completion":{"values":[]}}'],
  ])(
    'a completion for %s %s is passed on only if it is in view and no rule guards it',
    async (ref, name, verdict, result) => {
      const argumentsJson = JSON.stringify({ ref, argument: { name: 'id', value: '1' } });
      const decision = await peers
        .client(PdpService)
        .decide({ caller, method: 'completion/complete', name, argumentsJson });
      expect([decision.verdict, Buffer.from(decision.resultJson).toString()]).toEqual([verdict, result]);
      expect(JSON.parse(decision.recordJson)).toMatchObject({ client: 'clerk', method: 'completion/complete' });
    },
  );

  test('a revocation is announced, so that open streams can be checked again', async () => {
    const pdp = peers.client(PdpService);
    const sees = async () => (await pdp.sees({ caller, method: 'tools/call', name: 'erp_c' })).visible;
    const seen: boolean[] = [];
    for await (const _ of pdp.watchViews({})) {
      if (seen.push(await sees()) === 2) break;
      await stack.api(RevocationService).revoke({ kind: 'capability', name: 'erp.c' });
    }
    expect(seen).toEqual([true, false]);
    await stack.api(RevocationService).restore({ kind: 'capability', name: 'erp.c' });
  });
});

describe('an entitlement with search', () => {
  const found = async (query: string, options = {}) => {
    const { result } = await stack.agent('seeker', options).call('bus_search', { query });
    return result.structuredContent.tools.map(({ name }) => name);
  };

  test('lists only bus_search and bus_call, which nobody else has', async () => {
    expect(await stack.agent('seeker').toolNames()).toEqual(['bus_call', 'bus_search']);
    expect((await stack.agent('clerk').call('bus_call', { name: 'erp_a' })).error.code).toBe(-32602);
  });

  test('searches within the view and nothing else', async () => {
    expect(await found('customers')).toEqual(['crm_find']);
    expect(await found('')).toEqual(['crm_find', 'crm_status']);
    expect(await found('staff')).toEqual([]);
    expect(await found('staff', { user: 'ann' })).toEqual(['erp_staff']);
    expect((await stack.agent('seeker').call('bus_search', {})).outcome).toBe('invalid');
  });

  test('calls within the view and nothing else', async () => {
    const call = (name: string, args = {}) => stack.agent('seeker').call('bus_call', { name, arguments: args });
    expect((await call('crm_find', { name: 'Acme' })).outcome).toBe('allow');
    expect((await call('crm_find', { other: 1 })).outcome).toBe('invalid');
    const { error } = await call('no_such_tool');
    for (const name of ['crm_merge', 'erp_staff', 'erp_a', 'bus_call']) expect((await call(name)).error).toEqual(error);
    expect([error.code, backend.requests.length]).toEqual([-32602, 1]);
  });

  test('an edit shows at once, in search and in lists', async () => {
    await stack.edit(documents('Looks up an account.'));
    expect(await found('account')).toEqual(['crm_find']);
    expect((await stack.agent('clerk').listTools())[0].description).toBe('Looks up an account.');
  });
});
