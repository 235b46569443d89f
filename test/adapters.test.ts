import { join } from 'node:path';
import { root, runCli } from './support/cli.ts';
import { startMockBackend, type MockBackend } from './support/mock-backend.ts';
import { startStack } from './support/stack.ts';
import { temporaryFolder } from './support/temporary-folder.ts';

const fixture = (name: string) => join(root, 'libs/importers/test/fixtures', name);
const SHOP = fixture('shop/api.yaml');

let mock: MockBackend;
beforeAll(async () => void (mock = await startMockBackend()));
afterAll(() => mock.stop());

describe('mcpbus import', () => {
  test('lists the operations until some are chosen, and refuses one that is not there', async () => {
    expect((await runCli(['import', 'openapi', SHOP, '--json'])).json).toContainEqual({
      id: 'addPet',
      summary: 'Adds a pet .',
    });
    expect(await runCli(['import', 'openapi', SHOP, '--operation', 'addPat'])).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('addPet'),
    });
  });

  test('prints documents that an agent can call, and no argument changes a path or loses a digit', async () => {
    const common = ['--domain', 'sales', '--owner', 'sales@example.com', '--url', `${mock.url}/`];
    const shop = await runCli([
      'import',
      'openapi',
      SHOP,
      '--operation',
      'putCategory',
      'GET /orders/{order id}',
      ...common,
    ]);
    const billing = await runCli(['import', 'wsdl', fixture('billing.wsdl'), '--all', ...common]);
    expect(billing).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('Skipped GetOldRate: it uses SOAP encoding'),
    });

    const capabilities = ['shop.put_category', 'shop.get_orders_order_id', 'billing.ping'];
    const stack = await startStack({
      files: { 'shop.yaml': shop.stdout, 'billing.yaml': billing.stdout },
      documents: [
        { kind: 'Entitlement', name: 'all', capabilities },
        { kind: 'Client', name: 'agent', entitlements: ['all'] },
      ],
    });
    try {
      const agent = stack.agent('agent');
      for (const id of ['..', '.', '', '../admin']) {
        expect((await agent.call('shop_put_category', { id, name: 'a' })).outcome).toBe('invalid');
      }
      expect(mock.requests).toEqual([]);
      await agent.call('shop_put_category', { id: '%2e%2e/a?b#c', name: 'a' });
      await agent.call('shop_get_orders_order_id', { order_id: (JSON as any).rawJSON('9007199254740993') });
      await agent.call('billing_ping', { Ping: '</Ping>' });
      expect(mock.requests).toMatchObject([
        { method: 'PUT', url: '/categories/%252e%252e%2Fa%3Fb%23c', body: '{"name":"a"}' },
        { method: 'GET', url: '/orders/9007199254740993' },
        { method: 'POST', body: expect.stringContaining('>&lt;/Ping&gt;</Ping>') },
      ]);
    } finally {
      await stack.stop();
    }
  });
});

describe('mcpbus test', () => {
  const documents = (url: string) => `
kind: Backend
name: erp
domain: support
owner: erp@example.com
type: rest
url: ${url}
auth: { type: bearer, secret: erp-token }
---
kind: Capability
name: erp.order.find
backend: erp
description: One order.
risk: R1
input: { type: object, properties: { id: { type: string } } }
call: { method: GET, path: "/orders/{id}" }
examples:
  - { name: shipped, task: Where is order 1?, args: { id: "1" }, result: { lines: [{ qty: 2.0 }] } }
  - { name: unknown, args: { id: "2" }, expect: error }
  - { name: changed, args: { id: "1" }, result: { lines: [{ qty: 3 }] } }
---
kind: Capability
name: erp.order.cancel
backend: erp
description: Cancels an order.
risk: R2
unrestricted: For a test.
call: { method: POST, path: /cancel }
examples: [{ name: cancel, task: Cancel my order. }]
`;
  async function run(...flags: string[]) {
    mock.requests.length = 0;
    mock.respond = ({ url, headers }, response) => {
      if (url === '/v1/chat/completions')
        return { choices: [{ message: { tool_calls: [{ function: { name: 'erp_order_find' } }] } }] };
      if (url === '/orders/2' || headers.authorization !== 'Bearer s3cret') response.statusCode = 404;
      return { lines: [{ sku: 'a', qty: 2 }] };
    };
    const folder = temporaryFolder({ 'bus.yaml': documents(mock.url) });
    const { status, json } = await runCli(['test', folder, '--json', ...flags], {
      env: { MCPBUS_SECRET_ERP_TOKEN: 's3cret' },
    });
    return {
      status,
      cases: Object.fromEntries(json.map((each) => [each.case, [each.status, each.reason].join(' ').trim()])),
    };
  }

  test('holds answers against examples, and sends no write unasked', async () => {
    expect(await run()).toEqual({
      status: 1,
      cases: {
        shipped: 'passed',
        unknown: 'passed',
        changed: 'failed result.lines[0].qty is 2, not 3',
        cancel: 'skipped it is R2, and needs --writes',
        '"Where is order 1?"': 'skipped no model is configured',
        '"Cancel my order."': 'skipped no model is configured',
      },
    });
    expect(mock.requests.map(({ method }) => method)).toEqual(['GET', 'GET', 'GET']);
  });

  test('with --writes and a model, runs the rest', async () => {
    const { cases } = await run('--writes', '--model-url', `${mock.url}/v1`, '--model', 'any');
    expect(cases).toMatchObject({
      cancel: 'passed',
      '"Where is order 1?"': 'passed',
      '"Cancel my order."': 'failed the model chose erp_order_find',
    });
    const { tools } = JSON.parse(mock.requests.find(({ url }) => url.includes('chat'))!.body);
    expect(tools.map((tool: any) => tool.function.name)).toEqual(['erp_order_find', 'erp_order_cancel']);
  });

  test('passes on the example company, with its stand-ins', async () => {
    expect(await runCli(['test', join(root, 'examples/acme'), '--writes'])).toMatchObject({ status: 0 });
  });
});
