import { parse } from 'csv-parse/sync';
import { Client } from 'pg';
import { parseDocuments } from '#documents';
import { ReportService, ReviewService } from '#proto/ledger/v1/reports';
import { eventually } from './support/eventually.ts';
import { type MockBackend, startMockBackend } from './support/mock-backend.ts';
import { type Stack, startStack } from './support/stack.ts';

const read = (name: string, backend: string, more = '') => `
{ kind: Capability, name: ${name}, version: 1.0.0, backend: ${backend}, risk: R1, call: { method: GET, path: /${name} },
  description: Reads ${name} from the system of record., input: { type: object, properties: { text: { type: string } } } ${more} }`;

const documentsFor = (url: string, rate = '1000/s') =>
  [
    `{ kind: Backend, name: crm, domain: sales, owner: crm@example.com, type: rest, url: "${url}" }`,
    `{ kind: Backend, name: bank, domain: finance, owner: bank@example.com, type: rest, url: "${url}" }`,
    read('crm.find', 'crm', ', cost: 0.1'),
    read('crm.broken', 'crm'),
    read('crm.idle', 'crm'),
    read('bank.balance', 'bank', ', cost: 2'),
    read('bank.limit', 'bank'),
    `{ kind: Capability, name: bank.pay, version: 1.0.0, backend: bank, risk: R3, call: { method: POST, path: /pay }, description: Pays the open invoices. }`,
    `{ kind: Policy, name: pay, capabilities: [bank.pay], facts: { limit: { capability: bank.limit } }, rules: [{ approval: has(facts.limit.low) }],
       tests: [{ client: payer, facts: { limit: { low: true } }, expect: approval_required }, { client: payer, facts: { limit: {} }, expect: allow }] }`,
    `{ kind: Entitlement, name: selling, owner: sam, capabilities: ["crm.*"], limits: { max: 12345678901234567890.5 }, rate: ${rate} }`,
    '{ kind: Entitlement, name: paying, capabilities: [bank.balance, bank.pay] }',
    '{ kind: Entitlement, name: browsing, capabilities: [crm.find] }',
    '{ kind: Client, name: seller, entitlements: [selling] }',
    '{ kind: Client, name: payer, entitlements: [paying] }',
    ...['prober', 'clumsy', 'eager'].map((name) => `{ kind: Client, name: ${name}, entitlements: [browsing] }`),
  ].join('\n---\n');

let stack: Stack;
let backend: MockBackend;
let siem: MockBackend;
let chat: MockBackend;
const FORMULA = '=HYPERLINK("https://evil.example")';
const repeatedly = (count: number, call: () => Promise<unknown>) => Promise.all(Array.from({ length: count }, call));

beforeAll(async () => {
  backend = await startMockBackend(({ url }, response) =>
    url.includes('broken') ? void response.writeHead(404).end() : {},
  );
  [siem, chat] = [await startMockBackend(() => ({})), await startMockBackend(() => ({}))];
  stack = await startStack({
    documents: documentsFor(backend.url),
    config: {
      ledger: {
        anomalies: { refusals: 20, revoke: ['probing'] },
        siem: { url: `${siem.url}/v1/logs`, authorization: 'siem' },
      },
      webhooks: [{ url: `${chat.url}/hook`, secret: 'hook' }],
    },
    keys: { ledger: { siem: 'Bearer s3', hook: `whsec_${'A'.repeat(32)}` } },
  });
  const [ann, odd] = [stack.agent('seller', { user: 'ann' }), stack.agent('seller', { user: FORMULA })];
  await repeatedly(3, () => ann.call('crm_find', { text: 'confidential' }));
  await odd.call('crm_find', { text: 'a,"b"\n=c' });
  await ann.call('crm_find', { text: 1 });
  await ann.call('crm_broken');
  await stack.agent('payer').call('bank_balance');
  await eventually(async () => (await stack.api(ReportService).getUsage({})).rows.length === 2);
});
afterAll(() => Promise.all([stack?.stop(), backend.stop(), siem.stop(), chat.stop()]));

test('usage sums calls and exact cost, within the operator’s domains', async () => {
  expect((await stack.cli('report', 'usage', '--by', 'domain,client', '--json')).json).toMatchObject([
    { domain: 'sales', client: 'seller', calls: 6, refusals: 1, errors: 1, cost: '0.4' },
    { domain: 'finance', client: 'payer', calls: 1, cost: '2' },
  ]);
  const local = stack.api(ReportService, { roles: ['auditor:finance'] });
  expect((await local.getUsage({})).rows).toMatchObject([{ keys: ['payer'] }]);
  expect((await local.getUsage({ domain: 'sales' })).rows).toEqual([]);
  expect((await local.getOverview({ scope: 'client' })).rows).toMatchObject([{ key: 'payer' }]);
  await expect(local.getUsage({ by: ['colour'] })).rejects.toThrow('not by "colour"');
});

test('traffic is shown for each backend, and for one over time', async () => {
  const [crm, bank] = (await stack.cli('report', 'traffic', '--json')).json;
  expect([crm, bank]).toMatchObject([
    { backend: 'crm', calls: 6, refusals: 1, errors: 1 },
    { backend: 'bank', calls: 1 },
  ]);
  expect(bank.p99Ms).toBeGreaterThanOrEqual(bank.meanMs);
  const { rows, stepMinutes } = await stack.api(ReportService).getSeries({ scope: 'client', name: 'seller' });
  expect([stepMinutes, rows.reduce((sum, { calls }) => sum + calls, 0)]).toEqual([1, 6]);
  expect(Date.now() - Date.parse(rows[0]!.key)).toBeLessThan(300_000);
});

test('in CSV, what a caller wrote stays text', async () => {
  const records = parse((await stack.cli('audit', 'export', '--csv', '--user', FORMULA)).stdout, { columns: true });
  expect(records).toMatchObject([
    { user: `'${FORMULA}`, arguments: JSON.stringify({ text: 'a,"b"\n=c' }), outcome: 'allow' },
  ]);
  expect(parse((await stack.cli('report', 'usage', '--by', 'user', '--csv')).stdout).map(([user]) => user)).toContain(
    `'${FORMULA}`,
  );
});

test('a review finds unused grants, proposes a valid smaller entitlement, and records a sign-off', async () => {
  const reviews = stack.api(ReviewService);
  expect((await reviews.getEntitlement({ name: 'selling' })).grants.filter(({ unused }) => unused)).toMatchObject([
    { capability: 'crm.idle', lastUsed: '' },
  ]);
  expect((await reviews.listUnusedCapabilities({})).capabilities.map(({ capability }) => capability)).toEqual([
    'bank.pay',
    'crm.idle',
  ]);
  const { stdout: text } = await stack.cli('review', 'propose', 'selling');
  expect(text).toContain('max: 12345678901234567890.5\n');
  expect(parseDocuments([{ path: 'proposal.yaml', text }], {})).toMatchObject({
    problems: [],
    documents: [{ name: 'selling', owner: 'sam', rate: '1000/s', capabilities: ['crm.broken', 'crm.find'] }],
  });

  const { digest } = await reviews.getEntitlement({ name: 'selling' });
  await expect(stack.api(ReviewService, { roles: ['reviewer:finance'] }).signOff({ name: 'selling' })).rejects.toThrow(
    'no entitlement',
  );
  await expect(
    stack.api(ReviewService, { roles: ['reviewer:finance', 'auditor'] }).signOff({ name: 'selling' }),
  ).rejects.toThrow('domain sales');
  expect((await stack.cli('review', 'sign-off', 'selling', '--as', 'sam')).status).toBe(0);
  expect((await reviews.getEntitlement({ name: 'selling' })).signOff).toMatchObject({
    operator: 'sam',
    outdated: false,
  });
  await stack.edit(documentsFor(backend.url, '2000/s'));
  await eventually(async () => (await reviews.getEntitlement({ name: 'selling' })).signOff!.outdated);
  await expect(reviews.signOff({ name: 'selling', digest })).rejects.toThrow('has changed');
  expect((await stack.cli('review', 'list', '--json')).json.at(-1)).toMatchObject({
    entitlement: 'selling',
    granted: 3,
    unused: 1,
    changedSince: true,
  });
});

test('each anomaly is raised once and sent to the webhook, and the configured one revokes', async () => {
  const database = new Client(stack.databaseUrl);
  await database.connect();
  await database.query(
    `INSERT INTO ledger.traffic VALUES (now() - interval '1 day', 'client', 'eager', 'sales', 5, 10, 0, 0, 0, 10, 0)`,
  );
  await database.end();
  const [prober, clumsy, eager, seller] = ['prober', 'clumsy', 'eager', 'seller'].map((name) => stack.agent(name));
  await repeatedly(10, () => prober!.call('bank_pay'));
  await repeatedly(20, () => clumsy!.call('crm_find', { text: 1 }));
  await repeatedly(100, () => eager!.call('crm_find'));
  await repeatedly(100, () => seller!.call('crm_find'));
  await stack.agent('payer').call('bank_pay');

  const expected = ['clumsy refusals', 'eager volume', 'payer first_use', 'prober probing'];
  const notified = () =>
    chat.requests.map(({ body }) => JSON.parse(body).data).map(({ client, kind }) => `${client} ${kind}`);
  await eventually(() => expect(notified().sort()).toEqual(expected));
  await eventually(async () => (await prober!.call('crm_find')).status === 403);
  expect((await clumsy!.call('crm_find')).outcome).toBe('allow');
  expect(
    (await stack.cli('report', 'anomalies', '--json')).json.map(({ client, kind }) => `${client} ${kind}`).sort(),
  ).toEqual(expected);
});

test('the SIEM gets every record in order, without arguments, across its own outage and a restart of the bus', async () => {
  const logsIn = ({ body }: { body: string }) => JSON.parse(body).resourceLogs[0].scopeLogs[0].logRecords;
  const refused = new Set<object>();
  siem.respond = (request, response) => void (refused.add(request), response.writeHead(503).end());
  const { decision } = await stack.agent('payer').call('bank_balance');
  await eventually(() => [...refused].length > 0);
  await stack.stop();
  siem.respond = () => ({});
  await stack.start();

  const taken = () => siem.requests.filter((request) => !refused.has(request)).flatMap(logsIn);
  const log = await eventually(() => taken().find(({ body }) => body.stringValue.includes(decision.id)) ?? false);
  expect(log).toMatchObject({ eventName: 'mcpbus.call', traceId: expect.stringMatching(/^[\da-f]{32}$/) });
  expect(log.attributes).toContainEqual({ key: 'mcpbus.client', value: { stringValue: 'payer' } });
  const seqs = taken().map(({ body }) => JSON.parse(body.stringValue).seq);
  expect(seqs).toEqual(seqs.map((_, index) => index + 1));
  expect(JSON.stringify(taken())).not.toContain('confidential');
  expect(siem.requests[0]!.headers.authorization).toBe('Bearer s3');
});
