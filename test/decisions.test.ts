import { DecisionsService, PlaygroundService } from '#proto/pdp/v1/access';
import { eventually } from './support/eventually.ts';
import { type MockBackend, type ReceivedRequest, startMockBackend } from './support/mock-backend.ts';
import { type Stack, startStack } from './support/stack.ts';

const documents = (url: string) => `
{ kind: Backend, name: books, domain: finance, owner: books@example.com, type: rest, url: "${url}" }
---
kind: Capability
name: invoice.value
backend: books
description: The amount of one invoice.
risk: R1
input: { type: object, properties: { id: { type: string } }, required: [id] }
call: { method: GET, path: "/invoices/{id}" }
---
kind: Capability
name: payee.status
backend: books
description: Whether the payee of an invoice is blocked.
risk: R1
input: { type: object, properties: { id: { type: string } }, required: [id] }
call: { method: GET, path: "/payees/{id}" }
---
kind: Capability
name: invoice.pay
backend: books
description: Pays an invoice.
risk: R3
input:
  type: object
  properties: { id: { type: string }, amount: { type: number }, note: { type: string } }
  required: [id]
call: { method: POST, path: /payments }
---
kind: Capability
name: salary.find
backend: books
description: The salary of one employee.
risk: R1
data: restricted
scopes: [hr]
input: { type: object, properties: { employee: { type: string } }, required: [employee] }
call: { method: GET, path: /salaries }
---
kind: Capability
name: rates.find
backend: books
description: Exchange rates.
risk: R1
input: { type: object, properties: { region: { type: string, x-mcp-header: Region } } }
call: { method: GET, path: /rates }
---
kind: Capability
name: outside.find
backend: books
description: Something that the outside PDP guards.
risk: R1
input: { type: object, properties: { say: { type: string } } }
call: { method: GET, path: /outside }
---
{ kind: Entitlement, name: pay, capabilities: [invoice.pay], limits: { most: 5000 } }
---
{ kind: Entitlement, name: read, capabilities: [salary.find, rates.find, outside.find] }
---
{ kind: Entitlement, name: slow, capabilities: [rates.find], rate: 2/h }
---
{ kind: Client, name: payer, entitlements: [pay] }
---
{ kind: Client, name: reader, entitlements: [read] }
---
{ kind: Client, name: slow, entitlements: [slow] }
---
kind: Policy
name: payments
capabilities: [invoice.pay]
facts:
  invoice: { capability: invoice.value, args: { id: args.id } }
  payee: { capability: payee.status, args: { id: args.id } }
rules:
  - { deny: facts.invoice.total > limits.most || facts.payee.blocked, message: This invoice cannot be paid by an agent. }
  - { approval: facts.invoice.total > 500, by: [leads] }
tests:
  - { client: payer, args: { id: x }, facts: { invoice: { total: 9000 }, payee: { blocked: false } }, expect: deny }
  - { client: payer, args: { id: x }, facts: { invoice: { total: 900 }, payee: { blocked: false } }, expect: approval_required }
  - { client: payer, args: { id: x }, facts: { invoice: { total: 9 }, payee: { blocked: false } }, expect: allow }
`;

let stack: Stack;
let books: MockBackend;
let outside: MockBackend;
const totals: Record<string, number> = { small: 90, medium: 900, large: 987_654 };

function respond({ url }: ReceivedRequest, response) {
  const [, kind, id] = url.split('/');
  if (kind === 'payees') return { blocked: false };
  if (kind !== 'invoices') return { done: true };
  return id in totals ? { total: totals[id] } : void response.writeHead(500).end('the books are closed');
}

const payments = () => books.requests.filter(({ url }) => url === '/payments');
const approve = async (id: string) =>
  expect((await stack.cli('approvals', 'approve', id, '--as', 'lee', '--group', 'leads')).status).toBe(0);
const explained = (decision: string) => eventually(() => stack.api(DecisionsService).explain({ decision }));

beforeAll(async () => {
  books = await startMockBackend();
  outside = await startMockBackend(({ body }, response) => {
    const { say } = JSON.parse(body).resource.properties.arguments;
    if (say === 'fail') return void response.writeHead(500).end('{"decision":true}');
    if (say === 'hang up') return void response.destroy();
    return { decision: { yes: true, no: false, vague: 'true' }[say] };
  });
  const authzen = { url: `${outside.url}/access/v1/evaluation`, capabilities: ['outside.*'], secret: 'authzen' };
  const keys = { pdp: { authzen: 'outside-token' } };
  stack = await startStack({ documents: documents(books.url), config: { pdp: { authzen } }, keys });
}, 120_000);
beforeEach(() => {
  books.respond = respond;
  books.requests.length = outside.requests.length = 0;
});
afterAll(() => Promise.all([stack?.stop(), books.stop(), outside.stop()]));

describe('facts', () => {
  test('a payment is judged on the amount in the books, which the agent is never shown', async () => {
    const refused = await stack.agent('payer').call('invoice_pay', { id: 'large', amount: 1 });
    expect(refused.outcome).toBe('deny');
    expect(refused.result.content[0].text).toContain('This invoice cannot be paid by an agent.');
    expect(refused.text).not.toContain('987654');
    expect(payments()).toEqual([]);

    const { sentences } = await explained(refused.decision.id);
    expect(sentences.join('\n')).toMatch(/entitlement pay.*987654.*policy payments.*limits\.most/s);
    expect((await stack.agent('payer').call('invoice_pay', { id: 'small', amount: 99_999 })).outcome).toBe('allow');
  });

  test('they are read at the same time', async () => {
    const both = Promise.withResolvers<void>();
    books.respond = async (request, response) => {
      if (books.requests.length === 2) both.resolve();
      await both.promise;
      return respond(request, response);
    };
    expect((await stack.agent('payer').call('invoice_pay', { id: 'small' })).outcome).toBe('allow');
  });

  test('one that cannot be read gives unavailable, and tells nothing of the backend', async () => {
    const reply = await stack.agent('payer').call('invoice_pay', { id: 'missing' });
    expect(reply.outcome).toBe('unavailable');
    expect(reply.text).not.toContain('closed');
    expect(payments()).toEqual([]);
  });

  test('none is read for arguments that break the schema, and the agent cannot call them', async () => {
    expect((await stack.agent('payer').call('invoice_pay', { id: 7 })).outcome).toBe('invalid');
    expect((await stack.agent('payer').call('invoice_value', { id: 'small' })).error.code).toBe(-32602);
    expect(books.requests).toEqual([]);
  });
});

describe('bus_resume', () => {
  test('is listed only to callers whose calls can wait for approval', async () => {
    expect(await stack.agent('payer').toolNames()).toEqual(['invoice_pay', 'bus_resume']);
    expect(await stack.agent('reader').toolNames()).not.toContain('bus_resume');
    expect((await stack.agent('reader').call('bus_resume', { approvalId: 'x' })).error.code).toBe(-32602);
  });

  test('runs the caller’s own approved call from its stored arguments, once', async () => {
    const ann = stack.agent('payer', { user: 'ann' });
    const args = { id: 'medium', note: 'words that a model would not repeat' };
    const { approvalId } = (await ann.call('invoice_pay', args)).decision;
    expect((await ann.call('bus_resume', { approvalId })).decision).toMatchObject({
      outcome: 'approval_required',
      approvalId,
    });
    await approve(approvalId);

    expect((await stack.agent('payer', { user: 'bob' }).call('bus_resume', { approvalId })).outcome).toBe('invalid');
    expect((await ann.call('bus_resume', { approvalId })).outcome).toBe('allow');
    await eventually(async () => expect((await ann.call('bus_resume', { approvalId })).outcome).toBe('deny'));
    expect(payments().map(({ body }) => JSON.parse(body))).toEqual([args]);
  });

  test('authorizes the call again, so changed facts void the approval', async () => {
    totals.growing = 600;
    const ann = stack.agent('payer', { user: 'ann' });
    const { approvalId } = (await ann.call('invoice_pay', { id: 'growing' })).decision;
    await approve(approvalId);
    totals.growing = 6000;
    expect((await ann.call('bus_resume', { approvalId })).outcome).toBe('deny');
    totals.growing = 700;
    const { decision } = await ann.call('bus_resume', { approvalId });
    expect(decision.outcome).toBe('approval_required');
    expect(decision.approvalId).not.toBe(approvalId);
    expect(payments()).toEqual([]);
  });
});

test('the first failure wins: client, view, scope, rate, schema', async () => {
  const bad = { region: 1 };
  expect((await stack.agent('stranger').call('nothing', bad)).status).toBe(403);
  expect((await stack.agent('slow').call('salary_find', bad)).error.code).toBe(-32602);
  expect((await stack.agent('reader').call('salary_find', bad)).headers['www-authenticate']).toContain(
    'insufficient_scope',
  );

  const slow = stack.agent('slow', { era: 'legacy' });
  expect([(await slow.call('rates_find', bad)).outcome, (await slow.call('rates_find')).outcome]).toEqual([
    'invalid',
    'allow',
  ]);
  const { decision } = await slow.call('rates_find', bad);
  expect(decision.outcome).toBe('rate_limited');
  expect(decision.retryAfterMs).toBeGreaterThan(3_000_000);
  expect((await stack.agent('slow', { user: 'ann' }).call('rates_find')).outcome).toBe('allow');
});

test.each([
  [{ region: 'eu' }, 'eu', 200],
  [{ region: 'é' }, '=?base64?w6k=?=', 200],
  [{ region: 'é' }, `=?base64?${btoa('=?base64?w6k=?=')}?=`, 400],
  [{}, undefined, 200],
  [{ region: 'eu' }, 'us', 400],
  [{ region: 'eu' }, undefined, 400],
  [{}, 'eu', 400],
  [{ region: 'é' }, '=?base64?w6k?=', 400],
])('the arguments %j with Mcp-Param-Region %j are answered with %i', async (args, header, status) => {
  const reply = await stack.agent('reader').call('rates_find', args, { headers: { 'mcp-param-region': header } });
  expect([reply.status, books.requests.length]).toEqual([status, status === 200 ? 1 : 0]);
});

describe('records', () => {
  test('hold only a digest of restricted arguments, also when the call is refused', async () => {
    const hr = stack.agent('reader', { scopes: ['hr'] });
    for (const args of [{ employee: 'private-name' }, { 'private-name': 1 }]) {
      const { recordJson } = await explained((await hr.call('salary_find', args)).decision.id);
      expect(recordJson).toContain('argumentsDigest');
      expect(recordJson).not.toContain('private-name');
    }
    await stack.agent('slow').call('salary_find', { employee: 'private-name' });
    const found = await eventually(async () => {
      const { stdout, json } = await stack.cli(
        'audit',
        'query',
        '--client',
        'slow',
        '--capability',
        'salary.find',
        '--json',
      );
      return json.length === 2 && stdout;
    });
    expect(found).not.toContain('private-name');
  });

  test('stay small however large a refused call is', async () => {
    const { decision } = await stack.agent('reader').call('rates_find', { ['k'.repeat(100_000)]: 'v'.repeat(1e6) });
    expect(decision.outcome).toBe('invalid');
    expect((await explained(decision.id)).recordJson.length).toBeLessThan(4000);
  });
});

describe('an outside PDP', () => {
  test('is asked in the form of AuthZEN, and only about what the bus would allow', async () => {
    const ann = stack.agent('reader', { user: 'ann', groups: ['staff'] });
    const { decision } = await ann.call('outside_find', { say: 'yes' });
    expect(decision.outcome).toBe('allow');
    expect((await stack.agent('payer').call('outside_find', { say: 'yes' })).error.code).toBe(-32602);
    expect((await ann.call('rates_find')).outcome).toBe('allow');

    expect(outside.requests).toHaveLength(1);
    expect(outside.requests[0].headers).toMatchObject({
      authorization: 'Bearer outside-token',
      'x-request-id': decision.id,
    });
    expect(JSON.parse(outside.requests[0].body)).toMatchObject({
      subject: { type: 'user', id: 'ann', properties: { client: 'reader', groups: ['staff'] } },
      action: { name: 'tools/call' },
      resource: { type: 'capability', id: 'outside.find', properties: { risk: 'R1', arguments: { say: 'yes' } } },
    });
  });

  test.each(['no', 'vague', 'nothing', 'fail', 'hang up'])('denies on %s', async (say) => {
    expect((await stack.agent('reader').call('outside_find', { say })).outcome).toBe('deny');
    expect([outside.requests.length, books.requests.length]).toEqual([1, 0]);
  });
});

test('the playground decides without dispatching', async () => {
  const call = { persona: { client: 'payer' }, name: 'invoice_pay', argumentsJson: '{"id":"x"}' };
  const playground = stack.api(PlaygroundService);
  expect(await playground.tryCall(call)).toMatchObject({ outcome: 'needs_facts', missingFacts: ['invoice', 'payee'] });
  for (const [total, outcome] of [
    [9, 'allow'],
    [900, 'approval_required'],
    [9000, 'deny'],
  ]) {
    const factsJson = JSON.stringify({ invoice: { total }, payee: { blocked: false } });
    expect((await playground.tryCall({ ...call, factsJson })).outcome).toBe(outcome);
  }
  expect(books.requests).toEqual([]);
});

test('recorded calls are decided the same way again, after the rules have changed', async () => {
  const { decision } = await stack.agent('payer').call('invoice_pay', { id: 'small', note: 'before the change' });
  await stack.edit(documents(books.url).replace('most: 5000', 'most: 950').replace('> 500', '> 50'));
  expect((await stack.agent('payer').call('invoice_pay', { id: 'small' })).outcome).toBe('approval_required');
  await explained(decision.id);

  const { status, json } = await stack.cli('access', 'replay', '--json');
  expect(json).toContainEqual(expect.objectContaining({ decision: decision.id, replayed: 'allow', status: 'same' }));
  expect(json.filter((call) => call.status === 'different')).toEqual([]);
  expect(status).toBe(0);
});
