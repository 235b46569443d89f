import * as fc from 'fast-check';
import { keyOf, validateDocument } from '#documents';
import { callerNamed, snapshotOf, viewOf } from '#policy';
import { entryOf, State } from '../src/catalog/state.ts';
import { impactOf } from '../src/changes/proposal.ts';
import { backend, capability, client, entitlement, policy } from './documents.ts';

const entries = (source: string, documents: object[]) =>
  documents.map((one) => entryOf(source, validateDocument(one).document!));

function proposal(before: State, source: string, documents: object[]) {
  const edits = before.editsTo(source, entries(source, documents));
  return { source, before, after: before.next(edits), edits, findings: [], passed: true };
}

/** What it does to go from `was` to `now` in one source, beside the `others`. */
function impact(others: object[], was: object[], now: object[]) {
  return impactOf(proposal(proposal(proposal(State.EMPTY, 'others', others).after, 'mine', was).after, 'mine', now));
}

const company = [
  backend('crm', 'sales'),
  backend('books', 'finance'),
  backend('desk', 'support'),
  capability('crm.get', 'crm'),
  capability('books.get', 'books'),
  entitlement('sales', 'crm.*'),
  entitlement('finance', 'books.get'),
];
const withFact = (guarded: string, fact: string) => policy('p', guarded, 'c', { facts: { f: { capability: fact } } });

describe('the domains that review a change', () => {
  const cases: [string, object[], object[], object[], string[]][] = [
    ['a Backend, which names the secrets of its domain', [], [], [backend('x', 'finance')], ['finance']],
    ['a Backend that moves', [], [backend('x', 'sales')], [backend('x', 'finance')], ['finance', 'sales']],
    ['a Capability on the Backend of another source', [], [], [capability('mine.get', 'books')], ['finance']],
    ['an Entitlement', [], [], [entitlement('e', 'crm.get', 'books.get')], ['finance', 'sales']],
    ['a pattern', [], [], [entitlement('e', '*.get')], ['finance', 'sales']],
    [
      'the limits of an Entitlement',
      [],
      [entitlement('e', 'books.get')],
      [{ ...entitlement('e', 'books.get'), limits: { max: 9 } }],
      ['finance'],
    ],
    ['a Client that subscribes', [], [client('c', 'sales')], [client('c', 'sales', 'finance')], ['finance', 'sales']],
    ['who a Client is', [], [client('c', 'finance')], [{ ...client('c', 'finance'), clientId: 'other' }], ['finance']],
    [
      'a Client that would take over the tokens of another',
      [client('teller', 'finance')],
      [],
      [{ ...client('c', 'sales'), clientId: 'teller', subject: 'some-id' }],
      ['finance', 'sales'],
    ],
    [
      'a Client that would match them as well, and so lock the other out',
      [client('teller', 'finance')],
      [],
      [{ ...client('c', 'sales'), subject: 'teller' }],
      ['finance', 'sales'],
    ],
    [
      'a workload that only shares a client id with another',
      [{ ...client('teller', 'finance'), clientId: 'jobs', subject: 'teller' }],
      [],
      [{ ...client('c', 'sales'), clientId: 'jobs', subject: 'c' }],
      ['sales'],
    ],
    ['a Policy that is dropped', [], [policy('p', 'books.get', 'c')], [], ['finance']],
    [
      'a Policy that is turned elsewhere',
      [],
      [policy('p', 'books.*', 'c')],
      [policy('p', 'crm.*', 'c')],
      ['finance', 'sales'],
    ],
    ['a Policy that reads a fact', [], [], [withFact('crm.get', 'books.get')], ['finance', 'sales']],
    [
      'a fact on which the Policy of another domain rests',
      [withFact('books.get', 'desk.vip')],
      [capability('desk.vip', 'desk')],
      [capability('desk.vip', 'desk', { result: { vip: true } })],
      ['finance', 'support'],
    ],
    [
      'the Backend of such a fact',
      [withFact('books.get', 'x.vip'), capability('x.vip', 'x')],
      [backend('x', 'support')],
      [backend('x', 'support', { url: 'http://127.0.0.1:10' })],
      ['finance', 'support'],
    ],
    [
      'a Capability that comes under a Policy with a fact',
      [withFact('desk.*', 'books.get')],
      [],
      [capability('desk.get', 'desk')],
      ['finance', 'support'],
    ],
    ['a Capability that a pattern of its own domain matches', [], [], [capability('crm.list', 'crm')], ['sales']],
    [
      'a Capability that the pattern of another domain matches',
      [],
      [],
      [capability('crm.list', 'desk')],
      ['sales', 'support'],
    ],
    [
      'a lower major that takes the place of another domain’s',
      [capability('desk.get', 'desk'), entitlement('e', 'desk.get', 'x.get')],
      [capability('x.get', 'books', { version: '2.0.0' })],
      [capability('x.get', 'books', { version: '2.0.0' }), capability('x.get', 'desk')],
      ['finance', 'support'],
    ],
    ['documents that lead to no domain', [], [], [client('c')], ['*']],
  ];
  test.each(cases)('%s', (_, others, was, now, domains) => {
    expect(impact([...company, ...others], was, now).domains).toEqual(domains);
  });
});

test('a domain is told first of a waiting Policy that would send its arguments elsewhere', () => {
  const published = ['a', 'b', 'c', 'd', 'e', 'f'].map((name) => capability(`payroll.${name}`, 'books'));
  const { reviews } = impact([...company, withFact('payroll.*', 'crm.get')], [], published);
  expect(reviews.find(({ domain }) => domain === 'finance')?.reasons[0]).toBe(
    'Policy p would guard calls here, and read facts about them in sales',
  );
});

describe('the basis of a review', () => {
  const basisBeside = (...others: object[]) =>
    impact([...company, ...others], [entitlement('e', 'crm.get')], [entitlement('e', 'crm.get', 'books.get')]).basis;

  test('stays when something unrelated moves', () => {
    expect(basisBeside(capability('desk.get', 'desk'), client('c', 'sales'))).toBe(basisBeside());
  });

  test.each([
    ['another client would gain by it', client('c', 'e')],
    ['a policy on what it grants comes or goes', policy('p', 'books.get', 'c')],
    ['what it grants is redefined', capability('books.get', 'books', { data: 'confidential' })],
    ['the backend of that is elsewhere', backend('books', 'finance', { url: 'http://127.0.0.1:10' })],
  ])('moves when %s', (_, other) => {
    expect(basisBeside(other)).not.toBe(basisBeside());
  });
});

test('access gained and lost is the difference in what the PDP would list', async () => {
  const names = ['a.one', 'a.two', 'b.one'];
  const holding = fc.record({ name: fc.constantFrom('e0', 'e1'), groups: fc.constantFrom(undefined, ['g']) });
  const documents = fc
    .record({
      capabilities: fc.subarray(names),
      entitlements: fc.array(fc.subarray([...names, 'a.*', '*.one']), { minLength: 2, maxLength: 2 }),
      clients: fc.array(fc.array(holding, { maxLength: 2 }), { maxLength: 3 }),
    })
    .map(({ capabilities, entitlements, clients }) => [
      backend('x', 'sales'),
      ...capabilities.map((name) => capability(name, 'x')),
      ...entitlements.map((references, index) => entitlement(`e${index}`, ...references)),
      ...clients.map((holdings, index) => client(`c${index}`, ...holdings)),
    ]);
  const grants = ({ catalog }: State, name: string) => {
    const snapshot = snapshotOf(catalog);
    const [everybody, members] = [[], ['g']].map((groups) => {
      const caller = callerNamed(snapshot, name, { user: { name: 'u', groups }, scopes: [], senderConstrained: false });
      return caller.standing === 'known'
        ? viewOf(snapshot, caller, { nowMs: 0 }).grants.map((grant) => keyOf(grant.capability))
        : [];
    });
    return new Set(members.map((key) => (everybody.includes(key) ? key : `${key} for g`)));
  };
  await fc.assert(
    fc.property(documents, documents, (was, now) => {
      const change = proposal(proposal(State.EMPTY, 's', was).after, 's', now);
      const { changes } = impactOf(change).access;
      for (const name of ['c0', 'c1', 'c2']) {
        const [before, after] = [grants(change.before, name), grants(change.after, name)];
        const { gained = [], lost = [] } = changes.find(({ clients }) => clients.includes(name)) ?? {};
        expect([new Set(gained), new Set(lost)]).toEqual([after.difference(before), before.difference(after)]);
      }
    }),
    { seed: 5, numRuns: 200 },
  );
});
