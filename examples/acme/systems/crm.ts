import { join } from 'node:path';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { serve, type System } from './http.ts';
import { find, Store } from './store.ts';

const SEED = {
  customers: [
    {
      id: 'C-100',
      name: 'Northwind Cycles',
      region: 'EU',
      email: 'buying@northwind.example',
      orders: ['1001', '1002'],
    },
    { id: 'C-200', name: 'Harbor Outfitters', region: 'US', email: 'orders@harbor.example', orders: ['1003', '1004'] },
    { id: 'C-300', name: 'Southern Cross Bikes', region: 'APAC', email: 'hello@southerncross.example', orders: [] },
    {
      id: 'C-1001',
      name: 'Fjord Velo',
      region: 'EU',
      email: 'post@fjordvelo.example',
      orders: [],
      contract: { value: 24000 },
      consent: ['renewals'],
    },
  ],
  quotes: [] as { id: string; customer_id: string; region: string; amount: number; notes: string }[],
};

/** The CRM, which is an MCP server. */
export function startCrm(stateDir: string): Promise<System> {
  const store = new Store(join(stateDir, 'crm.json'), SEED);
  const handle = toNodeHandler(createMcpHandler(() => crmServer(store)));
  return serve((app) => app.all('/mcp', ({ raw, body }, reply) => handle(raw, reply.hijack().raw, body)));
}

function crmServer(store: Store<typeof SEED>): McpServer {
  const { customers, quotes } = store.state;
  const server = new McpServer({ name: 'acme-crm', version: '1.0.0' });
  const tool = <Shape extends z.ZodRawShape>(
    name: string,
    shape: Shape,
    run: (args: z.output<z.ZodObject<Shape>>) => Record<string, unknown>,
  ) =>
    server.registerTool(name, { inputSchema: z.object(shape) as z.ZodType }, (args) => {
      const structuredContent = run(args as never);
      return { structuredContent, content: [{ type: 'text', text: JSON.stringify(structuredContent) }] };
    });
  const customer_id = z.string();
  const quote_id = z.string();
  const terms = { amount: z.number(), notes: z.string().optional() };

  tool('search_customers', { query: z.string() }, ({ query }) => ({
    customers: customers.filter(({ name }) => name.toLowerCase().includes(query.toLowerCase())),
  }));
  tool('get_customer', { customer_id }, (args) => find(customers, args.customer_id, 'customer'));
  tool('list_orders', { customer_id }, (args) => ({ orders: find(customers, args.customer_id, 'customer').orders }));
  tool('get_quote', { quote_id }, (args) => find(quotes, args.quote_id, 'quote'));
  tool('create_quote', { customer_id, ...terms }, (args) => {
    const { region } = find(customers, args.customer_id, 'customer');
    quotes.push({ id: `Q-${quotes.length + 1}`, region, notes: '', ...args });
    return store.saved(quotes.at(-1)!);
  });
  tool('update_quote', { quote_id, ...terms }, ({ quote_id: id, ...changes }) =>
    store.saved(Object.assign(find(quotes, id, 'quote'), changes)),
  );
  tool('erase_customer', { customer_id }, (args) => {
    customers.splice(customers.indexOf(find(customers, args.customer_id, 'customer')), 1);
    return store.saved({ erased: args.customer_id });
  });
  return server;
}
