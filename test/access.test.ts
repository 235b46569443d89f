import * as fc from 'fast-check';
import { RevocationService } from '#proto/entitlements/v1/revocation';
import { AccessService, PlaygroundService } from '#proto/pdp/v1/access';
import { type MockBackend, startMockBackend } from './support/mock-backend.ts';
import { type Stack, startStack } from './support/stack.ts';

let stack: Stack;
let backend: MockBackend;

const backendIn = (domain: string) => ({
  kind: 'Backend',
  name: domain,
  domain,
  owner: 'team@example.com',
  type: 'rest',
  url: backend.url,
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

const company = (groups = ['support']) => [
  backendIn('erp'),
  backendIn('crm'),
  capability('erp.value'),
  capability('erp.return', { risk: 'R3', call: { method: 'POST', path: '/returns' } }),
  capability('crm.find'),
  capability('erp.stock'),
  { ...backendIn('erp'), name: 'code', type: 'handler', url: undefined },
  capability('code.report', { call: { handler: 'report', uses: ['erp.stock'] } }),
  { kind: 'Entitlement', name: 'reports', capabilities: ['code.report'] },
  { kind: 'Client', name: 'reporter', entitlements: ['reports'] },
  { kind: 'Entitlement', name: 'returns', capabilities: ['erp.return'], limits: { daily: 300 }, rate: '10/h' },
  { kind: 'Entitlement', name: 'crm', capabilities: ['crm.*'] },
  { kind: 'Client', name: 'helper', entitlements: [{ name: 'returns', groups }] },
  { kind: 'Client', name: 'seller', entitlements: ['crm'] },
  {
    kind: 'Policy',
    name: 'returns',
    capabilities: ['erp.return'],
    facts: { order: { capability: 'erp.value' } },
    rules: [{ approval: 'facts.order.total > 100', by: ['leads'] }],
    budgets: [{ name: 'refunds', amount: 'facts.order.total', max: 'limits.daily', window: '12h' }],
    tests: [{ client: 'helper', user: { groups }, facts: { order: { total: 200 } }, expect: 'approval_required' }],
  },
];

beforeAll(async () => {
  backend = await startMockBackend();
  stack = await startStack({ documents: company() });
}, 120_000);
afterAll(() => Promise.all([stack?.stop(), backend.stop()]));

test('who-can names the client, the groups, the limits, the approval rule and the worst case in a day', async () => {
  const { json } = await stack.cli('access', 'who-can', 'erp.return', '--json');
  expect(json).toMatchObject([
    {
      client: 'helper',
      capability: 'erp.return',
      groups: ['support'],
      limits: { daily: 300 },
      rules: [{ effect: 'approval', when: 'facts.order.total > 100', by: ['leads'] }],
      budgets: [{ name: 'refunds', maxPerDay: '600' }],
      callsPerDay: 240,
    },
  ]);
  expect((await stack.cli('access', 'who-can', 'erp.return')).stdout).toMatch(/Worst case .*240 calls.*600/);
  expect(await stack.cli('access', 'who-can', 'erp.retrun')).toMatchObject({ status: 1, stdout: '' });
});

test('reach includes what is read as a fact, and pages', async () => {
  const access = stack.api(AccessService);
  const first = await access.reach({ client: 'helper', pageSize: 1 });
  const second = await access.reach({ client: 'helper', pageSize: 1, pageToken: first.nextPageToken });
  expect(first).toMatchObject({ paths: [{ capability: 'erp.return', factOf: '' }] });
  expect(second).toMatchObject({ nextPageToken: '', paths: [{ capability: 'erp.value', factOf: 'erp.return' }] });
  expect((await access.whoCan({ capability: 'erp.value' })).paths).toEqual(second.paths);
});

test('reach and who-can include what a handler uses', async () => {
  const access = stack.api(AccessService);
  const { paths } = await access.reach({ client: 'reporter' });
  expect(paths).toMatchObject([
    { capability: 'code.report', through: '' },
    { capability: 'erp.stock', through: 'code.report', runsAs: 'reporter', factOf: '' },
  ]);
  expect((await access.whoCan({ capability: 'erp.stock' })).paths).toEqual([paths[1]]);
});

test('a revoked user is no operator either, and cannot restore themselves', async () => {
  const [mallory, colleague] = [stack.api(RevocationService, { as: 'mallory' }), stack.api(RevocationService)];
  const target = { kind: 'user', name: 'mallory' };
  await colleague.revoke(target);
  await expect(mallory.restore(target)).rejects.toThrow('mallory has been revoked');
  await colleague.restore(target);
  expect((await mallory.listRevocations({})).revocations).toEqual([]);
});

test('someone with no role is refused before their request is read', async () => {
  const authorization = `Bearer ${await stack.operatorToken('visitor', { roles: [] })}`;
  const headers = { authorization, 'content-type': 'application/json' };
  const response = await fetch(`${stack.url}/api/ChangeService/Apply`, { method: 'POST', headers, body: 'no JSON' });
  expect([response.status, (await response.json()).message]).toEqual([403, 'visitor holds no role.']);
});

test('an operator is told only of their own domains', async () => {
  const roles = ['auditor:crm'];
  const access = stack.api(AccessService, { roles });
  expect((await access.whoCan({ capability: '*' })).paths.map((path) => path.capability)).toEqual(['crm.find']);
  expect((await access.reach({ client: 'helper' })).paths).toEqual([]);
  expect((await access.listClients({})).clients.map(({ name }) => name)).toEqual(['seller']);

  const persona = { client: 'helper', user: 'ann', groups: ['support'] };
  expect((await stack.api(PlaygroundService).showView({ persona })).entriesJson.join()).toContain('erp_return');
  expect((await stack.api(PlaygroundService, { roles }).showView({ persona })).entriesJson.join()).not.toContain(
    'erp_return',
  );
  await expect(stack.api(PlaygroundService, { roles }).tryCall({ persona, name: 'erp_return' })).rejects.toMatchObject({
    status: 403,
  });
});

test('each client is listed with the size of its tool list', async () => {
  const { json } = await stack.cli('access', 'clients', '--json');
  expect(json).toMatchObject([
    { client: 'helper', highestRisk: 'R3', domains: ['erp'] },
    { client: 'reporter', capabilities: 1 },
    { client: 'seller', capabilities: 1 },
  ]);
  const characters = JSON.stringify(await stack.agent('seller').listTools()).length;
  expect(json[1].listTokens).toBeGreaterThan(characters / 6);
  expect(json[1].listTokens).toBeLessThan(characters / 2);
});

test('--at answers from the documents and revocations of that time', async () => {
  const before = new Date().toISOString();
  await stack.edit(company(['night-shift']));
  await stack.api(RevocationService).revoke({ kind: 'client', name: 'helper' });
  const reach = async (...flags: string[]) =>
    (await stack.cli('access', 'reach', 'helper', '--json', ...flags)).json[0];
  expect(await reach()).toMatchObject({ groups: ['night-shift'], suspended: 'revoked' });
  expect(await reach('--at', before)).toMatchObject({ groups: ['support'], suspended: '' });
  expect((await stack.cli('access', 'reach', 'helper', '--at', '3/4/2026')).stderr).toContain('ISO');
});

test('who-can never omits a caller that the PDP allows', async () => {
  const names = ['erp.a', 'erp.b', 'crm.a'];
  const groups = ['red', 'blue'];
  const holding = fc.record({
    name: fc.constantFrom('e0', 'e1', 'e2'),
    groups: fc.option(fc.subarray(groups, { minLength: 1 }), { nil: undefined }),
  });
  const catalogs = fc.record({
    entitlements: fc.array(
      fc
        .subarray(['erp.a', 'erp.b', 'erp.b@2', 'erp.*', '*.a', 'crm.a'], { minLength: 1, maxLength: 2 })
        .filter((held) => !held.includes('erp.b') || !held.includes('erp.b@2')),
      { minLength: 3, maxLength: 3 },
    ),
    clients: fc.array(fc.uniqueArray(holding, { selector: ({ name }) => name, minLength: 1 }), {
      minLength: 3,
      maxLength: 3,
    }),
  });
  let allowed = 0;
  let run = 0;
  const property = fc.asyncProperty(catalogs, async ({ entitlements, clients }) => {
    await stack.edit([
      { ...backendIn('erp'), owner: `team-${run++}@example.com` },
      backendIn('crm'),
      ...names.map((name) => capability(name)),
      capability('erp.b', { version: '2.0.0', call: { method: 'GET', path: '/erp.b@2' } }),
      capability('crm.open', { risk: 'R0', data: 'public' }),
      { kind: 'Entitlement', name: 'anonymous', capabilities: ['crm.open'] },
      ...entitlements.map((capabilities, at) => ({ kind: 'Entitlement', name: `e${at}`, capabilities })),
      ...clients.map((held, at) => ({ kind: 'Client', name: `c${at}`, entitlements: held })),
    ]);
    const { paths } = await stack.api(AccessService).whoCan({ capability: '*' });
    for (const client of ['c0', 'c1', 'c2', null]) {
      for (const member of client ? [undefined, ['red'], ['blue'], groups] : [undefined]) {
        const agent = stack.agent(client, { user: member && 'ann', groups: member });
        for (const name of [...names, 'crm.open']) {
          const { outcome, result } = await agent.call(name.replace('.', '_'));
          if (outcome !== 'allow') continue;
          allowed++;
          const version = result.structuredContent.url.endsWith('2') ? '2.0.0' : '1.0.0';
          const open = paths.filter(
            (path) => path.groups.length === 0 || path.groups.some((group) => member?.includes(group)),
          );
          expect(open).toContainEqual(
            expect.objectContaining({ client: client ?? 'anonymous', capability: name, version, suspended: '' }),
          );
        }
      }
    }
  });
  await fc.assert(property, { seed: 8, numRuns: 8, endOnFailure: true });
  expect(allowed).toBeGreaterThan(50);
}, 120_000);
