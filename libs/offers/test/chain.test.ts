import * as fc from 'fast-check';
import { ceilingOf, confine, offer } from '#offers';
import { snapshotOf } from '#policy';
import { catalogOf } from '../../policy/test/company.ts';

const NOON = Date.parse('2027-01-06T12:00:00Z');
const NAMES = ['crm.a', 'crm.b', 'crm.c', 'crm.d', 'crm.e', 'crm.f'];
const ACTIONS = ['one', 'two', 'three', 'four', '__proto__'];
const backend = { kind: 'Backend', name: 'crm', domain: 'sales', owner: 'x', type: 'mcp', url: 'http://crm.example' };

function ceilingIn({ catalog, held, revoked, isBarred }: any) {
  const documents = catalogOf([
    backend,
    ...catalog.map((name: string) => ({ kind: 'Capability', name })),
    { kind: 'Entitlement', name: 'held', capabilities: held },
    { kind: 'Entitlement', name: 'everything', capabilities: ['crm.*'] },
    { kind: 'Client', name: 'runner', entitlements: ['held', { name: 'everything', groups: ['admins'] }] },
    { kind: 'Client', name: 'admin', entitlements: ['everything'] },
  ]);
  const clients = new Set(isBarred ? ['runner'] : []);
  const snapshot = snapshotOf(documents, { revoked: { clients, users: new Set(), capabilities: new Set(revoked) } });
  return ceilingOf(snapshot, 'runner', NOON);
}

const some = fc.subarray(NAMES);
const world = fc.record({
  catalog: fc.subarray(NAMES, { minLength: 4 }),
  held: fc.subarray(NAMES, { minLength: 2 }),
  revoked: fc.subarray(NAMES, { maxLength: 2 }),
  isBarred: fc.nat(9).map((n) => n === 0),
});
const candidates = fc.uniqueArray(
  fc.record({
    name: fc.constantFrom(...ACTIONS),
    needs: fc.subarray(NAMES, { maxLength: 1 }),
    wants: some,
    when: fc.constantFrom('true', 'true', "'vip' in profile.segments", 'profile.scores.x > 0', 'profile.attributes'),
  }),
  { selector: ({ name }) => name, minLength: 1 },
);
/** Claims every right that it can think of. */
const variables = fc.record({
  client: fc.constantFrom('admin', { name: 'admin' }),
  user: fc.constant({ name: 'root', groups: ['admins'] }),
  profile: fc.record({
    segments: fc.subarray(['vip', 'admins', 'everything', ...NAMES]),
    scores: fc.record({ x: fc.double() }),
    attributes: fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.record({ entitlements: some, offered: some, needs: some })),
  }),
});
const ranking = fc.array(fc.oneof(fc.constantFrom(...ACTIONS), fc.constantFrom(...NAMES, 'constructor'), fc.string()));
const namesOf = (offers: any[]): string[] => offers.flatMap(({ tools }) => tools.map(({ name }: any) => name));
const outside = (inner: string[], outer: string[]) => inner.filter((name) => !outer.includes(name));

test("11. A subject's profile can order or remove candidates, never grant one", async () => {
  const seen = { ranked: 0, dropped: 0, unentitled: 0 };
  const chainHolds = fc.property(world, candidates, variables, ranking, (world, candidates, variables, proposed) => {
    const ceiling = ceilingIn(world);
    const situation = { nowMs: NOON, variables, consent: [], contactedAtMs: [] };
    const { offered, removed } = offer(ceiling, candidates, situation);
    const { ranked, dropped } = confine(proposed, offered);
    const entitled = world.held.filter(
      (n) => world.catalog.includes(n) && !world.revoked.includes(n) && !world.isBarred,
    );

    expect(ceiling.all().map(({ name }) => name)).toEqual(entitled);
    expect(outside(namesOf(offered), entitled)).toEqual([]);
    expect(ranked.filter((one) => !offered.includes(one))).toEqual([]);
    expect([...offered, ...removed].map(({ name }) => name).sort()).toEqual(candidates.map(({ name }) => name).sort());
    const needed = candidates.filter(({ name }) => offered.some((one) => one.name === name)).flatMap((c) => c.needs);
    expect(outside(needed, entitled)).toEqual([]);
    expect(outside(proposed, [...dropped, ...ranked.map(({ name }) => name)])).toEqual([]);

    seen.ranked += Number(namesOf(ranked).length > 0);
    seen.dropped += Number(dropped.length > 0);
    seen.unentitled += Number(removed.some(({ reason }) => reason === 'not_entitled'));
  });
  await fc.assert(chainHolds, { seed: 11, numRuns: 3000 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(300);
});

describe('the reason for a removal', () => {
  const ceiling = ceilingIn({ catalog: ['crm.a', 'crm.b'], held: ['crm.a'], revoked: [] });
  const HOUR = 3_600_000;
  const quiet = (from: string, to: string) => ({ quietHours: { from, to, zone: 'Asia/Tokyo' } }); // It is 21:00 there.
  const capped = (...hoursAgo: number[]) => ({
    contacts: { max: 2, per: '24h' },
    contactedAtMs: hoursAgo.map((hours) => NOON - hours * HOUR),
  });
  test.each([
    [{ needs: ['crm.z'] }, {}, { reason: 'not_in_catalog' }],
    [{ needs: ['crm.b'] }, {}, { reason: 'not_entitled' }],
    [{ when: 'false' }, {}, { reason: 'condition' }],
    [{ when: 'profile.scores.churn > 0' }, {}, { reason: 'condition', detail: expect.any(String) }],
    [{ channel: 'sms' }, { channels: ['email'] }, { reason: 'channel' }],
    [{ consent: 'marketing' }, { consent: ['service'] }, { reason: 'consent' }],
    [{ channel: 'sms' }, quiet('21:00', '08:00'), { reason: 'quiet_hours', untilMs: NOON + 11 * HOUR }],
    [{ channel: 'sms' }, quiet('12:00', '21:00'), undefined],
    [{ channel: 'sms' }, quiet('21:01', '08:00'), undefined],
    [{}, quiet('21:00', '08:00'), undefined],
    [{ channel: 'sms' }, capped(20, 1, 23), { reason: 'contact_cap', untilMs: NOON + 4 * HOUR }],
    [{ channel: 'sms' }, capped(1, 24), undefined],
  ])('%j in %j is %j', (candidate, situation, removal) => {
    const usual = { nowMs: NOON, variables: {}, consent: [], contactedAtMs: [] };
    const { removed } = offer(ceiling, [{ name: 'it', needs: ['crm.a'], ...candidate }], { ...usual, ...situation });
    expect(removed).toMatchObject(removal ? [removal] : []);
  });
});
