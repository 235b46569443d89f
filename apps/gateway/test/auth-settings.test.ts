import { Config } from '#service';
import { identitySettings } from '../src/auth/issuers/settings.ts';
import { operatorOf, operatorSettings } from '../src/auth/operators/roles.ts';

const issuers = (...list: object[]) => new Config({ identity: { issuers: list } }).get(identitySettings);
const grants = (...roles: object[]) => new Config({ operators: { roles } }).get(operatorSettings).roles;
const [a, b] = [{ issuer: 'https://a.example' }, { issuer: 'https://b.example' }];
const introspecting = { introspection: true, client: { id: 'bus', secret: 'secret' } };

test.each([
  ['two issuers with no name', [a, b], 'a `name` of its own'],
  [
    'two issuers with one name',
    [
      { ...a, name: 'x' },
      { ...b, name: 'x' },
    ],
    'a `name` of its own',
  ],
  ['plain HTTP off loopback', [{ issuer: 'http://localhost.example' }], 'https://'],
  ['a shared-secret algorithm', [{ ...a, algorithms: ['HS256'] }], 'algorithms'],
  [
    'two introspecting issuers',
    [
      { ...a, ...introspecting },
      { ...b, name: 'b', ...introspecting },
    ],
    'Only one',
  ],
  ['an exchange with no client', [{ ...a, exchange: { audiences: {} } }], 'need `client`'],
])('the settings refuse %s', (_what, list, message) => {
  expect(() => issuers(...list)).toThrow(message);
});

test.each([
  [{ workload: 'ci', roles: ['approver'], domains: '*' }, 'Only a person'],
  [{ group: 'admins', roles: ['author'] }, 'Give `domains`'],
  [{ group: 'admins', user: 'ana', roles: ['author'], domains: '*' }, 'Give one of'],
])('the settings refuse the grant %j', (grant, message) => {
  expect(() => grants(grant)).toThrow(message);
});

describe('roles', () => {
  const granted = grants(
    { group: '{domain}-leads', roles: ['approver'] },
    { group: 'audit', roles: 'auditor', domains: '*' },
    { workload: 'ci', roles: ['author'], domains: ['sales'] },
    { user: 'root', roles: ['operator'], domains: '*' },
  );
  const person = (name: string, ...groups: string[]) =>
    operatorOf({ subject: name, user: { name, groups } }, granted).roles;

  test('come from groups, for each domain', () => {
    expect(person('ana', 'sales-leads', 'hr-leads', 'audit')).toEqual({ approver: ['sales', 'hr'], auditor: ['*'] });
  });

  test("no group name gives every domain, or passes for the main issuer's", () => {
    expect(person('eve', '*-leads', '-leads', 'partner::sales-leads', 'partner::audit')).toEqual({});
  });

  test('a person and a workload of the same name are not each other', () => {
    expect(operatorOf({ subject: 'ci', user: null }, granted).roles).toEqual({ author: ['sales'] });
    expect(person('ci')).toEqual({});
    expect(operatorOf({ subject: 'root', user: null }, granted).roles).toEqual({});
  });
});
