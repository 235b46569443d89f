import { keyOf } from '#documents';
import {
  callerNamed,
  ceilingDigests,
  decide,
  factsNeeded,
  identify,
  resolve,
  snapshotOf,
  viewKey,
  viewOf,
} from '#policy';
import { catalogOf, fixture } from './company.ts';

const company = catalogOf(fixture('company'));
const snapshot = snapshotOf(company);
const NOON = '2026-06-01T12:00:00Z';
const nowMs = Date.parse(NOON);
const ann = { name: 'ann', groups: [] };

function ask({
  client,
  call,
  args = {},
  user = null,
  scopes = [],
  bound = false,
  total,
  now = NOON,
  ...state
}: any): any {
  const { clients, users, capabilities } = state.revoked ?? {};
  const revoked = {
    clients: new Set<string>(clients),
    users: new Set<string>(users),
    capabilities: new Set<string>(capabilities),
  };
  const facts = total === undefined ? {} : { 'payments.invoice': { total } };
  const question = {
    client,
    capability: call,
    args,
    user,
    scopes,
    senderConstrained: bound,
    facts,
    nowMs: Date.parse(now),
  };
  return decide({ ...snapshot, revoked, quarantined: new Set(state.quarantined) }, question);
}

const callerOf = (client: string, claims = {}, of = snapshot): any =>
  callerNamed(of, client, { user: null, scopes: [], senderConstrained: false, ...claims });

describe.each(Object.entries<any[]>(fixture('cases')))('%s', (_, cases) => {
  test.each(cases)('%#: $client calling $call gets $want', (call) => {
    const { outcome, reason, message = '' } = ask(call);
    expect({ outcome, by: reason?.name ?? reason?.step }).toEqual({ outcome: call.want, by: call.by });
    expect(message).toContain(call.says ?? '');
    expect(reason?.error ?? '').toContain(call.error ?? '');
  });
});

describe('a clearance', () => {
  test('has the demand of every approval rule that fired', () => {
    expect(
      ask({ client: 'payer', call: 'bank.pay', args: { id: 'a', urgent: true }, total: 501 }).approvals,
    ).toMatchObject([
      { policy: 'payments', name: 'rule 2', by: ['leads'], approvers: 1, expiresMs: 86_400_000 },
      { policy: 'payments', name: 'urgent', by: ['board'], approvers: 2, expiresMs: 3_600_000 },
    ]);
  });

  test('has one charge for each budget, and the capability’s own key', () => {
    const credit = (more: object) =>
      ask({ client: 'seller', call: 'crm.credit', args: { amount: 1e-7, key: 'a' }, ...more });
    const { charges, idempotency } = credit({ user: ann });
    expect(charges).toMatchObject([
      {
        policy: 'credits',
        name: 'credit',
        key: 'client seller',
        amount: '0.0000001',
        max: '1000',
        windowMs: 86_400_000,
      },
      { name: 'spend', key: 'user ann', amount: '0.5' },
      { name: 'repeats', amount: '1' },
    ]);
    expect(idempotency).toEqual({ key: '"a"', windowMs: 90 * 86_400_000 });
    expect(credit({}).charges.map(({ key }: any) => key)).toEqual(['client seller', 'client seller', charges[2].key]);
    expect(credit({ args: { amount: 1, key: 'b' } }).charges[2].key).not.toBe(charges[2].key);
  });
});

test('a fact is asked for with the arguments that the policy maps', () => {
  const grant = resolve(snapshot, callerOf('payer'), 'tool', 'bank_pay', { nowMs })!;
  expect(factsNeeded(snapshot, grant, { id: 'a', urgent: true })).toEqual([
    {
      id: 'payments.invoice',
      policy: 'payments',
      name: 'invoice',
      capability: company.capability('bank.invoice'),
      args: { id: 'a' },
    },
  ]);
});

test('the order of files does not decide which policy speaks', () => {
  const policies = ['b', 'a'].map((name) => ({
    kind: 'Policy',
    name,
    capabilities: ['crm.get'],
    rules: [{ deny: 'args == {}' }],
  }));
  const question = {
    client: 'reader',
    capability: 'crm.get',
    args: {},
    facts: {},
    user: null,
    scopes: [],
    senderConstrained: false,
    nowMs,
  };
  expect(decide(snapshotOf(catalogOf([...fixture('company'), ...policies])), question)).toMatchObject({
    reason: { policy: 'a' },
  });
});

describe('a view', () => {
  const keys = (grants: any[]) => grants.map(({ capability }) => keyOf(capability));

  test('is in order, keeps apart what lacks a scope, and lasts until the next sunset', () => {
    const { grants, unscoped, validUntilMs } = viewOf(snapshot, callerOf('pinned'), { nowMs });
    expect(keys(grants)).toEqual(['crm.get@2', 'crm.greet@1', 'crm.hours@1', 'crm.old@1']);
    expect(keys(unscoped)).toEqual(['crm.orders@1']);
    expect(validUntilMs).toBe(Date.parse('2027-01-01'));
    expect(viewOf(snapshot, callerOf('pinned'), { nowMs: validUntilMs }).validUntilMs).toBe(Infinity);
  });

  test('does not last if a rule hides by the time', () => {
    expect(viewOf(snapshot, callerOf('seller'), { nowMs }).validUntilMs).toBe(nowMs);
  });

  test('narrows to a domain', () => {
    const caller = callerOf('both', { user: { name: 'ann', groups: ['sales'] } });
    expect(keys(viewOf(snapshot, caller, { nowMs, domain: 'finance' }).grants)).toEqual([
      'bank.pay@1',
      'bank.sneak@1',
      'bank.unapproved@1',
    ]);
    expect(resolve(snapshot, caller, 'tool', 'crm_get', { nowMs, domain: 'finance' })).toBeUndefined();
  });

  test('knows a capability by its wire name and type alone', () => {
    const found = (type: any, name: string) =>
      resolve(snapshot, callerOf('reader'), type, name, { nowMs }) !== undefined;
    expect([found('prompt', 'crm_greet'), found('tool', 'crm_greet'), found('tool', 'crm.get')]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test('has the pinned one of two majors in one entitlement', () => {
    const two = { kind: 'Entitlement', name: 'read', capabilities: ['crm.get', 'crm.get@2'] };
    const other = snapshotOf(catalogOf([...fixture('company'), two]));
    expect(keys(viewOf(other, callerOf('reader', {}, other), { nowMs }).grants)).toEqual(['crm.get@2']);
  });
});

test('users share a view’s key unless a rule hides by user', () => {
  const keysOf = (of: any) =>
    new Set([ann, { ...ann, name: 'bob' }].map((user) => viewKey(of, callerOf('reader', { user }, of))));
  expect(keysOf(snapshot).size).toBe(2);
  expect(keysOf(snapshotOf(catalogOf(fixture('company').filter(({ name }: any) => name !== 'quotes')))).size).toBe(1);
});

describe('a token', () => {
  const clients = snapshotOf(
    catalogOf(
      [
        { name: 'plain' },
        { name: 'odd::name' },
        { name: 'renamed', clientId: ['one', 'two'] },
        { name: 'guest', issuer: 'partner' },
        { name: 'job', subject: 'system:job' },
        { name: 'special-job', clientId: 'plain', subject: 'system:special' },
        { name: 'host', certificate: ['spiffe://a/host', 'host.test'] },
      ].map((client) => ({ kind: 'Client', entitlements: [], ...client })),
    ),
  );

  test.each([
    [{ clientId: 'plain' }, 'plain'],
    [{ clientId: 'two' }, 'renamed'],
    [{ clientId: 'renamed' }, 'forbidden'],
    [{ clientId: 'partner::guest' }, 'guest'],
    [{ clientId: 'guest' }, 'forbidden'],
    [{ clientId: 'partner::plain' }, 'forbidden'],
    [{ clientId: '::odd::name' }, 'odd::name'],
    [{ clientId: 'odd::name' }, 'forbidden'],
    [{ subject: 'system:job' }, 'job'],
    [{ subject: 'system:job', user: ann }, 'forbidden'],
    [{ subject: 'plain' }, 'forbidden'],
    [{ clientId: 'plain', subject: 'system:special' }, 'special-job'],
    [{ subject: 'system:special' }, 'forbidden'],
    [{ clientId: 'plain', subject: 'system:job' }, 'forbidden'],
    [{ certificate: ['other.test', 'host.test', 'spiffe://a/host'] }, 'host'],
  ])('that shows %j is %s', (shown, want) => {
    const blank = {
      issuer: '',
      clientId: 'x',
      subject: 'x',
      certificate: [],
      user: null,
      scopes: [],
      senderConstrained: false,
    };
    const caller = identify(clients, { ...blank, ...shown });
    expect(caller.standing === 'known' ? caller.client : caller.standing).toBe(want);
  });

  test('is needed unless there is an anonymous entitlement', () => {
    expect([identify(clients, null).standing, identify(snapshot, null).standing]).toEqual(['unauthenticated', 'known']);
  });
});

test.each([
  [{ kind: 'Capability', name: 'crm.new' }, ['reader', 'pinned', 'personal', 'mixed', 'both']],
  [{ kind: 'Capability', name: 'crm.new', risk: 'R2' }, []],
  [{ kind: 'Entitlement', name: 'hr', capabilities: ['crm.salary'], limits: { max: 1 } }, ['seller']],
  [{ kind: 'Entitlement', name: 'hr', capabilities: ['crm.medical'] }, ['seller']],
  [{ kind: 'Client', name: 'reader', entitlements: [{ name: 'read', groups: ['a'] }] }, ['reader']],
])('%j changes the ceiling of %j', (document, clients) => {
  const before = ceilingDigests(company);
  const after = ceilingDigests(catalogOf([...fixture('company'), document]));
  expect([...after.keys()].filter((client) => after.get(client) !== before.get(client))).toEqual(clients);
});
