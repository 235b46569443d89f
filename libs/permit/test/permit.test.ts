import { derivePermitKey, signPermit, verifyPermit } from '#permit';

const key = derivePermitKey('master', 'sales');
const claims = {
  decision: 'd',
  bearer: 'gateway',
  client: 'c',
  user: null,
  capability: 'a@1',
  digest: 'x',
  revision: 1,
  expiresAtMs: 1000,
};
const permit = signPermit(key, claims, '{"amount":1}');

test('a permit is good until the moment that it expires', () => {
  expect(verifyPermit(key, permit, 999)).toEqual(claims);
  expect(verifyPermit(key, permit, 1000)).toBe('expired');
  expect(verifyPermit(key, undefined, 0)).toBe('missing');
});

test.each([
  ['other arguments', { argumentsJson: '{"amount":9}' }],
  ['other claims', { claimsJson: permit.claimsJson.replace('a@1', 'b@1') }],
  [
    'text moved from the arguments to the claims',
    { claimsJson: `${permit.claimsJson}{`, argumentsJson: '"amount":1}' },
  ],
  ['no signature', { mac: '' }],
  ["another domain's signature", signPermit(derivePermitKey('master', 'finance'), claims, permit.argumentsJson)],
  ["another deployment's signature", signPermit(derivePermitKey('other', 'sales'), claims, permit.argumentsJson)],
])('a permit with %s is altered', (_change, changed) => {
  expect(verifyPermit(key, { ...permit, ...changed }, 0)).toBe('altered');
});
