import * as fc from 'fast-check';
import { keyOf, wireNameOf } from '#documents';
import { callerNamed, decide, missingScopes, resolve, snapshotOf, viewKey, viewOf } from '#policy';
import { catalogOf } from './company.ts';

const RUNS = { seed: 7, numRuns: 300 };
const NAMES = ['crm.a', 'crm.b', 'crm.c.d', 'bank.a', 'bank.b'];
const PATTERNS = ['*', 'crm.*', '*.a'];
const ENTITLEMENTS = ['e1', 'e2', 'anonymous'];
const CONDITIONS = [
  'false',
  'true',
  'args.n > 1',
  'args.n == 0',
  'user == null',
  '"g" in user.groups',
  'limits.max < args.n',
];
const nowMs = Date.parse('2026-06-01T12:00:00Z');

const oneOf = fc.constantFrom;
const some = (items: string[]) => fc.shuffledSubarray(items, { minLength: 1 });

const capability = fc.record({
  kind: oneOf('Capability'),
  name: oneOf(...NAMES),
  version: oneOf('1', '2'),
  risk: oneOf('R0', 'R1', 'R1', 'R2', 'R3', 'R4'),
  data: oneOf('public', 'internal', 'confidential'),
  scopes: oneOf([], [], ['s']),
  input: oneOf({ properties: { n: { type: 'number' } } }),
});
const entitlement = (name: string) =>
  fc.record({
    kind: oneOf('Entitlement'),
    name: oneOf(name),
    capabilities: fc.shuffledSubarray([...NAMES, ...PATTERNS, 'crm.a@2', 'bank.a@2'], { maxLength: 4 }),
    limits: oneOf({}, { max: 1 }),
  });
const client = fc.record({
  kind: oneOf('Client'),
  name: oneOf('agent'),
  entitlements: fc.array(fc.record({ name: oneOf(...ENTITLEMENTS), groups: oneOf(undefined, ['g']) }), {
    minLength: 1,
    maxLength: 3,
  }),
});
const policy = (name: string) =>
  fc.record({
    kind: oneOf('Policy'),
    name: oneOf(name),
    capabilities: some([...NAMES, ...PATTERNS]),
    rules: fc.array(fc.oneof(...['deny', 'approval'].map((effect) => fc.record({ [effect]: oneOf(...CONDITIONS) }))), {
      maxLength: 2,
    }),
    budgets: fc.subarray([{ name: 'b', amount: 'args.n', max: 2, window: '1h' }]),
    tests: oneOf([{ client: 'agent', expect: 'deny' }]),
  });

/** Any documents at all: a decision must be safe even from a catalog that the gates would refuse. */
const documents = fc
  .tuple(fc.array(capability, { minLength: 4, maxLength: 10 }), ...ENTITLEMENTS.map(entitlement), client, policy('m'))
  .map((parts): any[] => [
    ...['crm', 'bank'].map((name) => ({
      kind: 'Backend',
      name,
      domain: name,
      owner: name,
      type: 'rest',
      url: 'http://a.test',
      auth: { type: 'bearer', secret: name },
    })),
    ...parts.flat(),
  ]);
const claims = fc.record({
  client: oneOf('agent', 'agent', 'anonymous'),
  user: oneOf(null, { name: 'ann', groups: [] }, { name: 'ann', groups: ['g'] }),
  scopes: fc.subarray(['s']),
  senderConstrained: fc.boolean(),
});
const args = oneOf({}, { n: -1 }, { n: 0 }, { n: 1 }, { n: 3 });

/** The ceiling, worked out from the documents in the plainest way. */
function isEntitled(written: any[], clientName: string, { name, risk, data }: any): boolean {
  const held =
    clientName === 'anonymous' ? [{ name: 'anonymous' }] : written.find(({ kind }) => kind === 'Client').entitlements;
  const references = held.flatMap((holding: any) => written.find((other) => other.name === holding.name).capabilities);
  const fits = (pattern: string) => new RegExp(`^${pattern.replaceAll('.', '\\.').replaceAll('*', '.*')}$`).test(name);
  const isHarmless = ['R0', 'R1'].includes(risk) && data !== 'confidential';
  const isListed = references.some(
    (reference: string) => reference.split('@')[0] === name || (isHarmless && fits(reference)),
  );
  return isListed && (clientName !== 'anonymous' || risk === 'R0');
}

test('effective ⊆ entitlement ⊆ catalog, and a list shows exactly what can be called', async () => {
  let seen = 0;
  const property = fc.property(documents, claims, args, (written, who, given) => {
    const catalog = catalogOf(written);
    const snapshot = snapshotOf(catalog);
    const caller: any = callerNamed(snapshot, who.client, who);
    const listed = viewOf(snapshot, caller, { nowMs }).grants.map((grant) => grant.capability);
    seen += listed.length;
    expect([...catalog.all('Capability').values()]).toEqual(expect.arrayContaining(listed));
    for (const candidate of catalog.all('Capability').values()) {
      const grant = resolve(snapshot, caller, 'tool', wireNameOf(candidate), { nowMs });
      expect(listed.includes(candidate)).toBe(grant?.capability === candidate && missingScopes(grant).length === 0);
      const { outcome } = decide(snapshot, { ...who, capability: keyOf(candidate), args: given, facts: {}, nowMs });
      if (listed.includes(candidate) || outcome !== 'not_found')
        expect(isEntitled(written, who.client, candidate)).toBe(true);
    }
  });
  await fc.assert(property, RUNS);
  expect(seen).toBeGreaterThan(100);
});

test('adding a policy never turns a refusal into allow', async () => {
  const refusals = new Set<string>();
  const property = fc.property(documents, oneOf('a', 'z').chain(policy), claims, args, (written, added, who, given) => {
    const [before, after] = [written, [...written, added]].map((all) => snapshotOf(catalogOf(all)));
    for (const [key, candidate] of before!.rulebook.catalog.all('Capability')) {
      // A write that lacks the policy which its risk demands is in no catalog that has passed the gates.
      if (before!.rulebook.guardOf(candidate)!.unmetDemands.length > 0) continue;
      const question = { ...who, capability: key, args: given, facts: {}, nowMs };
      const [was, is] = [decide(before!, question).outcome, decide(after!, question).outcome];
      if (was === 'allow') continue;
      refusals.add(was);
      expect(is).not.toBe('allow');
    }
  });
  await fc.assert(property, RUNS);
  expect([...refusals].sort()).toEqual(['approval_required', 'deny', 'insufficient_scope', 'not_found']);
});

test('callers with the same key have the same view', async () => {
  const property = fc.property(
    documents,
    fc.array(fc.tuple(claims, oneOf(undefined, 'crm')), { minLength: 12 }),
    (written, asks) => {
      const snapshot = snapshotOf(catalogOf(written));
      const views = new Map<string, string>();
      for (const [who, domain] of asks) {
        const caller: any = callerNamed(snapshot, who.client, who);
        const key = viewKey(snapshot, caller, domain);
        const view = viewOf(snapshot, caller, { nowMs, domain })
          .grants.map((grant) => keyOf(grant.capability))
          .join();
        expect(view).toBe(views.get(key) ?? view);
        views.set(key, view);
      }
    },
  );
  await fc.assert(property, RUNS);
});
