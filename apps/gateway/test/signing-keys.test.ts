import { exportJWK, generateKeyPair } from 'jose';
import { SigningKeys } from '../src/auth/issuers/signing-keys.ts';

const MINUTE = 60_000;
const jwk = await exportJWK((await generateKeyPair('ES256')).publicKey);

function provider() {
  const state = { now: 0, loads: 0, published: ['one'] as string[] | undefined };
  const load = async () => {
    state.loads++;
    if (!state.published) throw new Error('down');
    return { keys: state.published.map((kid) => ({ ...jwk, kid })) };
  };
  const keys = new SigningKeys(load, { warn: () => {} }, () => state.now);
  return { state, find: (kid: string) => keys.find({ alg: 'ES256', kid }) };
}

test('cached keys ride out an outage for a day, and no longer', async () => {
  const { state, find } = provider();
  await find('one');
  Object.assign(state, { published: undefined, now: 23 * 60 * MINUTE });
  await expect(find('one')).resolves.toMatchObject({ type: 'public' });
  await expect(find('two')).rejects.toMatchObject({ status: 503 });
  state.now = 25 * 60 * MINUTE;
  await expect(find('one')).rejects.toMatchObject({ status: 503 });
});

test('a key that the provider withdraws is dropped at the next refresh', async () => {
  const { state, find } = provider();
  await find('one');
  Object.assign(state, { published: ['two'], now: 6 * MINUTE });
  await find('one').catch(() => {});
  await expect(find('one')).rejects.toMatchObject({ code: 'ERR_JWKS_NO_MATCHING_KEY' });
});

test('unknown key ids cause one request a second, however many they are', async () => {
  const { state, find } = provider();
  await find('one');
  state.now = 1000;
  for (let count = 0; count < 50; count++) await expect(find(`guess-${count}`)).rejects.toThrow('no applicable key');
  expect(state.loads).toBe(2);
});
