import * as fc from 'fast-check';
import { qualify } from '../src/auth/issuers/names.ts';
import { principalOf } from '../src/auth/issuers/shapes.ts';

const read = (provider: any, claims: object, named = {}) =>
  principalOf(claims as any, { provider, claims: { groups: 'groups', ...named } });

const ana = { name: 'ana', groups: ['g'] };
const groups = ['g'];
const pod = 'system:serviceaccount:agents:bot';

test.each([
  ['generic', 'a user', { client_id: 'app', sub: 'ana', groups, scope: 'a b' }, ana],
  ['generic', 'a machine', { client_id: 'app', sub: 'app', groups, scope: 'a b' }, null],
  ['entra', 'a v1 user', { ver: '1.0', appid: 'app', sub: 'pairwise', oid: 'ana', scp: 'a b', groups }, ana],
  [
    'entra',
    'a v2 user',
    { ver: '2.0', azp: 'app', sub: 'pairwise', oid: 'ana', scp: 'a b', roles: ['r'], groups },
    ana,
  ],
  ['entra', 'a v1 machine', { ver: '1.0', appid: 'app', sub: 'sp', oid: 'sp', roles: ['a', 'b'] }, null],
  ['entra', 'a v2 machine', { ver: '2.0', azp: 'app', idtyp: 'app', sub: 'sp', oid: 'sp', roles: ['a', 'b'] }, null],
  ['okta', 'a user', { cid: 'app', uid: 'ana', sub: 'ana@example.com', scp: ['a', 'b'], groups }, ana],
  ['okta', 'a machine', { cid: 'app', sub: 'app', scp: ['a', 'b'] }, null],
  ['keycloak', 'a user', { typ: 'Bearer', azp: 'app', sub: 'ana', sid: 's', scope: 'a b', groups }, ana],
  [
    'keycloak',
    'a user, introspected',
    { typ: 'Bearer', azp: 'app', client_id: 'app', sub: 'ana', sid: 's', scope: 'a b', groups },
    ana,
  ],
  ['keycloak', 'a machine', { typ: 'DPoP', azp: 'app', client_id: 'app', sub: 'uuid', scope: 'a b' }, null],
  ['auth0', 'a user', { azp: 'app', sub: 'ana', scope: 'a b', groups }, ana],
  ['auth0', 'a machine', { azp: 'app', sub: 'app@clients', gty: 'client-credentials', scope: 'a b' }, null],
  ['auth0', 'an RFC 9068 machine', { client_id: 'app', sub: 'app@clients', scope: 'a b' }, null],
])('%s: %s', (provider, _who, claims, user) => {
  expect(read(provider, claims)).toMatchObject({ clientId: 'app', user, scopes: ['a', 'b'] });
});

test('a workload is its subject, and never a user', () => {
  expect(read('kubernetes', { sub: pod, groups })).toEqual({ clientId: pod, subject: pod, user: null, scopes: [] });
  expect(read('workload', { sub: 'repo:acme/sales' })).toMatchObject({ subject: 'repo:acme/sales', user: null });
  expect(() => read('kubernetes', { sub: 'ana' })).toThrow('not an access token');
});

test.each([
  ['generic', { sub: 'ana', azp: 'app' }],
  ['generic', { sub: 'ana', client_id: 'app', nonce: 'n' }],
  ['entra', { ver: '2.0', sub: 'pairwise', oid: 'ana', roles: ['a'] }],
  ['okta', { ver: 1, sub: 'ana', idp: 'x', amr: ['pwd'] }],
  ['keycloak', { typ: 'ID', azp: 'app', sub: 'ana', sid: 's' }],
  ['keycloak', { typ: 'Refresh', azp: 'app', sub: 'ana', sid: 's' }],
  ['auth0', { azp: 'app', sub: 'ana', at_hash: 'h' }],
])('%s: an ID or refresh token is no access token (%#)', (provider, claims) => {
  expect(() => read(provider, claims)).toThrow('not an access token');
});

describe('groups', () => {
  const user = { ver: '2.0', azp: 'app', oid: 'ana', scp: 'a' };

  test.each([{ _claim_names: { groups: 'src1' } }, { hasgroups: true }])('overage is an error: %j', (overage) => {
    expect(() => read('entra', { ...user, ...overage })).toThrow('group overage');
  });

  test('overage does not matter where app roles stand for groups', () => {
    const claims = { ...user, _claim_names: { groups: 'src1' }, roles: ['g'] };
    expect(read('entra', claims, { groups: 'roles' }).user).toEqual(ana);
  });

  test('one group may be plain text, which is not split, and anything else is refused', () => {
    expect(read('entra', { ...user, groups: 'Sales Leads' }).user!.groups).toEqual(['Sales Leads']);
    expect(() => read('entra', { ...user, groups: [{ name: 'g' }] })).toThrow('not a list of names');
  });
});

test("a user's token without the naming claim is refused, and not taken for a machine's", () => {
  expect(() => read('generic', { client_id: 'app', sub: 'u-1' }, { user: 'email' })).toThrow('no email claim');
});

test('no name of one issuer can be spelt as a name of another', async () => {
  const namespace = fc.constantFrom('', 'a', 'b');
  const name = fc.string({ unit: fc.constantFrom('a', 'b', ':', '::'), minLength: 1, maxLength: 5 });
  const meanings = new Map<string, string>();
  await fc.assert(
    fc.property(namespace, name, (...pair) => {
      const [written, meaning] = [qualify(...pair), JSON.stringify(pair)];
      expect(meanings.get(written) ?? meaning).toBe(meaning);
      meanings.set(written, meaning);
    }),
    { seed: 4, numRuns: 5000 },
  );
});
