import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Host } from '../cluster/host.ts';

export const PAYERS = 1000;
export const PAYMENT_LIMIT = 100;
export const BUDGET = 1500;

/** A request that reached the bank. Every call carries a `ref` of its own, which its retries repeat. */
export interface Arrival {
  readonly path: string;
  readonly ref: string;
  readonly amount?: number;
}

/** A backend with no protection of its own: it does whatever reaches it, as often as it does. */
export async function startBank(host: Host): Promise<{ arrivals: Arrival[] } & Disposable> {
  const arrivals: Arrival[] = [];
  const server = createServer({ keepAliveTimeout: 600_000, maxHeaderSize: 2 ** 17 }, (request, response) => {
    const { pathname: path, searchParams } = new URL(request.url!, 'http://bank');
    const answer = () => response.setHeader('content-type', 'application/json').end('{"frozen":false}');
    if (request.method !== 'POST') {
      if (path === '/balance') arrivals.push({ path, ref: searchParams.get('ref')! });
      return void answer();
    }
    json(request).then(
      // A write takes a moment, so that faults find some in flight.
      (body) => setTimeout(answer, arrivals.push({ path, ...(body as { ref: string }) }) % 20),
      () => response.destroy(),
    );
  });
  server.listen(await host.listen(9001));
  return { arrivals, [Symbol.dispose]: () => server.close().closeAllConnections() };
}

function capability(name: string, risk: string, method: string): object {
  const properties = { ref: { type: 'string' }, amount: { type: 'number' }, memo: { type: 'string' } };
  return {
    kind: 'Capability',
    name: `bank.${name}`,
    alias: name,
    version: '1.0.0',
    backend: 'bank',
    description: `The ${name} operation of the bank. Use it only to try the bus.`,
    risk,
    timeout: '15s',
    input: { type: 'object', properties, required: ['ref'] },
    call: { method, path: `/${name}` },
  };
}

const example = (amount: number, expect: string, facts?: object) => ({
  client: 'payer-0',
  args: { ref: 'r', amount },
  facts,
  expect,
});

export const DOCUMENTS: object[] = [
  {
    kind: 'Backend',
    name: 'bank',
    domain: 'finance',
    owner: 'bank@example.com',
    type: 'rest',
    url: 'http://bank:9001',
    health: '/healthz',
  },
  capability('balance', 'R1', 'GET'),
  capability('account', 'R1', 'GET'),
  capability('pay', 'R2', 'POST'),
  capability('wire', 'R3', 'POST'),
  {
    kind: 'Policy',
    name: 'payments',
    capabilities: ['bank.pay'],
    facts: { account: { capability: 'bank.account', args: { ref: 'args.ref' } } },
    rules: [{ deny: `facts.account.frozen || args.amount > ${PAYMENT_LIMIT}`, message: 'Not this payment.' }],
    budgets: [{ name: 'daily', amount: 'args.amount', max: BUDGET, per: 'client', window: '24h' }],
    tests: [example(1, 'allow', { account: { frozen: false } }), example(1, 'deny', { account: { frozen: true } })],
  },
  {
    kind: 'Policy',
    name: 'wires',
    capabilities: ['bank.wire'],
    rules: [{ approval: 'args.amount > 0', by: ['controllers'] }],
    tests: [example(1, 'approval_required'), example(0, 'allow')],
  },
  { kind: 'Entitlement', name: 'read', capabilities: ['bank.balance'] },
  { kind: 'Entitlement', name: 'write', capabilities: ['bank.pay', 'bank.wire'] },
  { kind: 'Client', name: 'reader', entitlements: ['read'] },
  ...Array.from({ length: PAYERS }, (_, at) => ({
    kind: 'Client',
    name: `payer-${at}`,
    entitlements: ['read', 'write'],
  })),
];
