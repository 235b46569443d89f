import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as SdkClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as SdkTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { root, runCli } from './support/cli.ts';
import { startStack, type Stack } from './support/stack.ts';
import { temporaryFolder } from './support/temporary-folder.ts';

const dir = join(root, 'examples/acme');
let stack: Stack;
beforeAll(async () => {
  stack = await startStack({ dir });
});
afterAll(() => stack?.stop());

const call = (client: string, tool: string, args?: object) => stack.agent(client).call(tool, args);
const answerOf = async (client: string, tool: string, args?: object) => {
  const { result, outcome, text } = await call(client, tool, args);
  if (outcome !== 'allow' || result.isError) throw new Error(text);
  return result.structuredContent;
};
const approve = async (id: string, group: string) =>
  expect(await stack.cli('approvals', 'approve', id, '--as', 'lead', '--group', group)).toMatchObject({ status: 0 });

test('passes `check` with nothing running', async () => {
  expect(await runCli(['check', dir])).toMatchObject({ status: 0 });
});

test('its own examples pass `test`', async () => {
  expect(await runCli(['test', dir, '--writes'], { env: { MCPBUS_DATA: temporaryFolder() } })).toMatchObject({
    status: 0,
  });
});

const info = { name: 'example-test', version: '1.0.0' };
describe.each([
  ['client, 2026-07-28', () => new Client(info, { versionNegotiation: { mode: { pin: '2026-07-28' } } })],
  ['client, 2025-11-25', () => new Client(info)],
  ['sdk', () => new SdkClient(info)],
])('@modelcontextprotocol/%s', (title, create) => {
  let client: any;
  beforeAll(async () => {
    const Transport = title === 'sdk' ? SdkTransport : StreamableHTTPClientTransport;
    const headers = { authorization: `Bearer ${await stack.token('support-agent')}` };
    client = create();
    await client.connect(new Transport(new URL(stack.mcpUrl), { requestInit: { headers } }));
  });
  afterAll(() => client?.close());

  test("lists its own tools, and cannot call another domain's", async () => {
    const names = (await client.listTools()).tools.map(({ name }) => name).filter((name) => !name.startsWith('bus_'));
    expect(names.sort()).toEqual(['create_return', 'email_send', 'find_order', 'track_shipment']);
    await expect(client.callTool({ name: 'list_invoices', arguments: {} })).rejects.toMatchObject({ code: -32602 });
  });

  test("gets six tidy fields of the ERP's eighty", async () => {
    const { structuredContent } = await client.callTool({ name: 'find_order', arguments: { order_id: '1001' } });
    expect(structuredContent).toEqual({
      id: '1001',
      customer: 'C-100',
      status: 'delivered',
      ordered: '2026-09-21',
      delivered: '2026-09-30',
      items: [{ sku: 'BELL-1', qty: 10 }],
    });
  });

  test('reads the resource and gets the prompt', async () => {
    const { contents } = await client.readResource({ uri: 'erp://policies/returns' });
    expect(contents[0].text).toContain('A delivered order can be returned once');
    const { messages } = await client.getPrompt({ name: 'delay_notice', arguments: { order_id: '1004' } });
    expect(messages[0].content.text).toContain('order 1004');
  });
});

test.each([
  ['MCP', 'sales-reader', 'search_customers', { query: 'north' }, { customers: [{ id: 'C-100', region: 'EU' }] }],
  ['MCP', 'sales-reader', 'list_orders', { customer_id: 'C-200' }, { orders: ['1003', '1004'] }],
  ['SQL', 'sales-reader', 'get_inventory', { sku: 'WHEEL-28' }, { rows: [{ on_hand: 85 }] }],
  ['REST', 'finance-reader', 'get_invoice', { invoice_id: 'INV-1' }, { amount: 420 }],
  ['REST', 'support-reader', 'find_order', { order_id: '1004' }, { status: 'shipped', delivered: null }],
  ['SOAP', 'finance-reader', 'check_vat_number', { vat_number: 'DE123456789' }, { valid: true }],
  ['gRPC', 'support-reader', 'track_shipment', { order_id: '1004' }, { location: 'Rotterdam' }],
  ['a handler', 'finance-reader', 'supplier_statement', { supplier_id: 'S-2' }, { name: 'Rubber Works', owed: 12_000 }],
])('over %s, %s calls %s', async (_kind, client, tool, args, expected) => {
  expect(await answerOf(client, tool, args)).toMatchObject(expected);
});

test("a quote is held to the limit, and to the customer's real region", async () => {
  const { id } = await answerOf('sales-agent', 'create_quote', { customer_id: 'C-100', amount: 900 });
  await answerOf('sales-agent', 'update_quote', { quote_id: id, amount: 950 });
  expect((await call('sales-agent', 'update_quote', { quote_id: id, amount: 50_001 })).outcome).toBe('deny');
  expect((await call('sales-agent', 'create_quote', { customer_id: 'C-300', amount: 1 })).outcome).toBe('deny');
  expect(await answerOf('sales-reader', 'get_quote', { quote_id: id })).toMatchObject({ amount: 950 });
});

test("a payment is judged on the finance system's amount, and stays within the daily budget", async () => {
  const payment = async (invoice_id: string) => {
    const { id } = await answerOf('payments-agent', 'create_payment', { invoice_id });
    return () => call('payments-agent', 'execute_payment', { payment_id: id, amount: 10 });
  };
  const [small, large, another] = [await payment('INV-1'), await payment('INV-2'), await payment('INV-3')];
  expect((await small()).outcome).toBe('allow');

  const waiting = [await large(), await another()];
  expect(waiting.map(({ outcome }) => outcome)).toEqual(['approval_required', 'approval_required']);
  for (const { decision } of waiting) await approve(decision.approvalId, 'controllers');
  expect([(await large()).outcome, (await another()).outcome]).toEqual(['allow', 'deny']);
  expect(await answerOf('finance-reader', 'list_invoices', { status: 'open' })).toMatchObject({
    invoices: [{ id: 'INV-3' }],
  });
});

test('mail goes only to listed domains', async () => {
  const mail = { subject: 'Your order', body: 'It is on its way.' };
  expect((await call('support-agent', 'email_send', { ...mail, to: 'me@elsewhere.example' })).outcome).toBe('deny');
  await answerOf('support-agent', 'email_send', { ...mail, to: 'orders@harbor.example' });
  const outbox = readFileSync(join(stack.data.state('systems'), 'outbox.jsonl'), 'utf8');
  expect(JSON.parse(outbox)).toEqual({ ...mail, to: 'orders@harbor.example' });
});

test('erasing a customer needs a bound token and an approval', async () => {
  const erase = (...flags: string[]) =>
    stack.cli('call', 'privacy-agent', 'erase_customer', 'customer_id=C-300', ...flags);
  const bearer = await erase();
  expect(bearer.status).toBe(1);
  expect(bearer.stderr).not.toContain('approval_required');
  const [waiting] = (await erase('--dpop', '--json')).json;
  await approve(waiting._meta['mcpbus/decision'].approvalId, 'privacy-officers');
  expect(await erase('--dpop')).toMatchObject({ status: 0 });
  expect(await answerOf('sales-reader', 'search_customers', { query: 'southern' })).toEqual({ customers: [] });
});

test('a return changes the order, which is still so after a restart', async () => {
  expect((await call('support-agent', 'create_return', { order_id: '1003', reason: 'bent' })).outcome).toBe('deny');
  await answerOf('support-agent', 'create_return', { order_id: '1001', reason: 'too quiet' });
  await stack.stop();
  await stack.start();
  expect(await answerOf('support-reader', 'find_order', { order_id: '1001' })).toMatchObject({ status: 'returned' });
});
