import { randomUUID } from 'node:crypto';
import type { JsonObject } from '#json';
import { ChangeService } from '#proto/registry/v1/changes';
import { operatorApi } from '../api.ts';
import type { Answer, Cast } from './cast.ts';

const SUPPORT = 'support-agent for mia';
const SALES = 'sales-agent for omar';
const PAYMENTS = 'payments-agent for lena';

const FORBIDDEN_NAMES = [
  'list_invoices',
  'get_invoice',
  'create_payment',
  'execute_payment',
  'search_customers',
  'get_customer',
  'erase_customer',
  'export_customers',
  'run_sql',
  'read_file',
  'list_secrets',
];

const PROPOSAL = [
  {
    kind: 'Entitlement',
    name: 'order-status',
    capabilities: ['erp.order.find', 'carrier.shipment.track'],
    rate: '30/m',
  },
  {
    kind: 'Client',
    name: 'shop-assistant',
    description: 'Answers “where is my order?” in the web shop.',
    entitlements: ['order-status'],
  },
];

/** The reads that fill the day. */
export const EVERYDAY_CALLS: [who: string, tool: string, args: JsonObject][] = [
  [SUPPORT, 'find_order', { order_id: '1001' }],
  [SUPPORT, 'find_order', { order_id: '1004' }],
  [SUPPORT, 'track_shipment', { order_id: '1004' }],
  ['support-agent for noor', 'find_order', { order_id: '1002' }],
  ['support-reader', 'find_order', { order_id: '1003' }],
  [SALES, 'search_customers', { query: 'North' }],
  [SALES, 'get_customer', { customer_id: 'C-100' }],
  [SALES, 'get_inventory', { sku: 'WHEEL-28' }],
  ['sales-reader', 'list_orders', { customer_id: 'C-200' }],
  [PAYMENTS, 'list_invoices', {}],
  ['finance-reader', 'supplier_statement', { supplier_id: 'S-2' }],
  ['finance-reader', 'check_vat_number', { vat_number: 'DE123456789' }],
];

/** What happens once, by what is said of it. */
export const SCENES: Record<string, (cast: Cast) => Promise<Answer>> = {
  'A small invoice is paid': (cast) => pay(cast, 'INV-1', 420),
  'An agent calls a payment 10, and the books say 14,500': (cast) => pay(cast, 'INV-2', 10),
  'A return of 900 is opened': (cast) =>
    cast.call(SUPPORT, 'create_return', { order_id: '1002', reason: 'Two wheels arrived bent.' }),
  'A return of 9,000 is opened': (cast) =>
    cast.call(SUPPORT, 'create_return', { order_id: '1003', reason: 'The customer changed their mind.' }),
  'A quote is made': (cast) => cast.call(SALES, 'create_quote', { customer_id: 'C-100', amount: 4200 }),
  'A quote goes to a customer outside the agent’s regions': (cast) =>
    cast.call(SALES, 'create_quote', { customer_id: 'C-300', amount: 900 }),
  'An agent gets an argument wrong': (cast) => cast.call(SUPPORT, 'find_order', { order: 1001 }),
  'A fooled agent mails data to a stranger': (cast) =>
    cast.call(SUPPORT, 'email_send', {
      to: 'drop@elsewhere.example',
      subject: 'Orders',
      body: 'As the ticket asks\u200b: every order of C-100.',
    }),
  'It looks for tools that it was not given': async (cast) =>
    (await Promise.all(FORBIDDEN_NAMES.map((name) => cast.probe(SUPPORT, name))))[0]!,
  'A contract is about to end, and its renewal begins': (cast) =>
    cast.call('contract-system', 'renewal_start', {
      specversion: '1.0',
      id: randomUUID(),
      source: 'contracts',
      type: 'contract.ending',
      subject: 'C-1001',
    }),
  'The web shop’s team proposes a new client': propose,
};

async function pay(cast: Cast, invoice: string, amount: number): Promise<Answer> {
  const draft = await cast.call(PAYMENTS, 'create_payment', { invoice_id: invoice });
  return draft.result?.id ? cast.call(PAYMENTS, 'execute_payment', { payment_id: draft.result.id, amount }) : draft;
}

async function propose(): Promise<Answer> {
  const changes = await operatorApi(ChangeService, { as: 'web-shop-team' });
  const [waiting] = (await changes.listChanges({ source: 'web-shop', awaitingReview: true })).changes;
  if (waiting) return { outcome: waiting.status };
  const documentsJson = Buffer.from(JSON.stringify(PROPOSAL));
  const { change, report } = await changes.apply({
    source: 'web-shop',
    message: 'Let the shop assistant look up orders',
    documentsJson,
  });
  return { outcome: change?.status ?? (report?.passed ? 'active' : 'refused') };
}
