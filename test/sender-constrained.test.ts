import { hash, randomUUID, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { calculateJwkThumbprint, exportJWK, SignJWT } from 'jose';
import * as oidc from 'openid-client';
import { CertificateAuthority } from '../apps/cli/src/dev/certificates.ts';
import { tokenMinter } from '../apps/cli/src/dev/identity-provider/mint.ts';
import { Agent } from './support/agent.ts';
import { eventually } from './support/eventually.ts';
import { type MockBackend, startMockBackend } from './support/mock-backend.ts';
import { readOf } from './support/reads.ts';
import { type Stack, startStack } from './support/stack.ts';
import { temporaryFolder } from './support/temporary-folder.ts';

let stack: Stack, backend: MockBackend, keys: oidc.CryptoKeyPair, token: string;

beforeAll(async () => {
  backend = await startMockBackend();
  const [crm, read] = readOf('crm', backend.url, { auth: { type: 'bearer', secret: 'crm-token' } });
  stack = await startStack({
    replicas: { gateway: 2 },
    secrets: { sales: { 'crm-token': 'the-crm-token' } },
    config: { identity: { certificateProxy: { from: ['127.0.0.1/32'], verifies: true } } },
    documents: [
      crm!,
      read!,
      { ...read, name: 'crm.erase', risk: 'R4', call: { method: 'DELETE', path: '/customer' } },
      {
        kind: 'Policy',
        name: 'erasure',
        capabilities: ['crm.erase'],
        rules: [{ approval: 'true', by: ['officers'] }],
        tests: [{ client: 'privacy', args: {}, expect: 'approval_required' }],
      },
      { kind: 'Entitlement', name: 'privacy', capabilities: ['crm.read', 'crm.erase'] },
      { kind: 'Client', name: 'privacy', entitlements: ['privacy'] },
      { kind: 'Client', name: 'by-certificate', certificate: 'spiffe://mcpbus/robot', entitlements: ['privacy'] },
    ],
  });
  keys = await oidc.randomDPoPKeyPair();
  const secret = (await tokenMinter(stack.data.root)).clientSecret('privacy');
  const client = await oidc.discovery(new URL(stack.issuer), 'privacy', secret, undefined, {
    execute: [oidc.allowInsecureRequests],
  });
  ({ access_token: token } = await oidc.clientCredentialsGrant(client, {}, { DPoP: oidc.getDPoPHandle(client, keys) }));
});

afterAll(() => Promise.all([stack?.stop(), backend.stop()]));

async function proofOf(claims: object = {}, { publicKey, privateKey } = keys, typ = 'dpop+jwt') {
  const usual = { htm: 'POST', htu: stack.mcpUrl, ath: hash('sha256', token, 'base64url'), jti: randomUUID() };
  return new SignJWT({ ...usual, iat: Math.floor(Date.now() / 1000), ...claims })
    .setProtectedHeader({ alg: 'ES256', typ, jwk: await exportJWK(publicKey) })
    .sign(privateKey);
}

const send = (dpop: string | undefined, { gateway = 0, tool = 'crm_read', authorization = `DPoP ${token}` } = {}) =>
  stack.agent(null, { gateway }).call(tool, {}, { headers: { authorization, dpop } });

const nonceOf = async (gateway = 0): Promise<string> =>
  (await send(await proofOf(), { gateway })).headers['dpop-nonce'];

describe('DPoP', () => {
  test('a proof with no nonce is answered with one', async () => {
    const { status, headers } = await send(await proofOf());
    expect([status, headers['www-authenticate']]).toEqual([
      401,
      expect.stringMatching(/^DPoP .*error="use_dpop_nonce"/),
    ]);
    expect((await send(await proofOf({ nonce: headers['dpop-nonce'] }))).outcome).toBe('allow');
  });

  test('a replayed proof is refused, also when every replica gets it at once', async () => {
    const nonce = await nonceOf(0);
    await eventually(async () => (await send(await proofOf({ nonce }), { gateway: 1 })).outcome === 'allow');
    backend.requests.length = 0;
    const proof = await proofOf({ nonce });
    const replies = await Promise.all([1, 0, 1, 0, 1, 0].map((gateway) => send(proof, { gateway })));
    expect(replies.filter(({ outcome }) => outcome === 'allow')).toHaveLength(1);
    expect(replies.filter(({ headers }) => headers['www-authenticate']?.includes('used before'))).toHaveLength(5);
    expect(backend.requests).toHaveLength(1);
  });

  test.each<[string, (nonce: string) => Promise<string | undefined>]>([
    ['no proof', async () => undefined],
    ['another key', async (nonce) => proofOf({ nonce }, await oidc.randomDPoPKeyPair())],
    ['another method', (nonce) => proofOf({ nonce, htm: 'GET' })],
    ['another address', (nonce) => proofOf({ nonce, htu: `${stack.url}/api` })],
    ['another token', (nonce) => proofOf({ nonce, ath: hash('sha256', 'other', 'base64url') })],
    ['no jti', (nonce) => proofOf({ nonce, jti: undefined })],
    ['an old proof', (nonce) => proofOf({ nonce, iat: Math.floor(Date.now() / 1000) - 3600 })],
    ['a JWT that is no proof', (nonce) => proofOf({ nonce }, keys, 'JWT')],
  ])('a bound token is refused with %s', async (_what, proof) => {
    const { status, headers } = await send(await proof(await nonceOf()));
    expect([status, headers['www-authenticate']]).toEqual([401, expect.stringContaining('invalid_dpop_proof')]);
  });

  test("the first proof for a token must also be by the token's key", async () => {
    const jkt = await calculateJwkThumbprint(await exportJWK((await oidc.randomDPoPKeyPair()).publicKey));
    const stolen = await stack.token('privacy', { claims: { cnf: { jkt } } });
    const proof = await proofOf({ nonce: await nonceOf(), ath: hash('sha256', stolen, 'base64url') });
    expect((await send(proof, { authorization: `DPoP ${stolen}` })).status).toBe(401);
  });

  test('a bound token is no bearer token, and a bearer token gains nothing by a proof', async () => {
    const [nonce, bearer] = [await nonceOf(), await stack.token('privacy')];
    expect((await send(await proofOf({ nonce }), { authorization: `Bearer ${token}` })).status).toBe(401);
    const proof = await proofOf({ nonce, ath: hash('sha256', bearer, 'base64url') });
    expect((await send(proof, { authorization: `DPoP ${bearer}` })).status).toBe(401);
    expect((await stack.agent('privacy', { claims: { cnf: { kid: 'k' } } }).call('crm_read')).status).toBe(401);
  });

  test('a used proof stays refused while its replica is cut off, and after it restarts', async () => {
    const proof = await proofOf({ nonce: await nonceOf(1) });
    expect((await send(proof, { gateway: 1 })).outcome).toBe('allow');
    const replica = stack.service('gateway.2');
    replica.freeze();
    const { status, headers } = await send(proof).finally(() => replica.resume());
    expect(status).toBe(401);
    expect((await send(await proofOf({ nonce: headers['dpop-nonce'] }))).outcome).toBe('allow');

    await replica.kill();
    expect((await send(proof, { gateway: 1 })).status).toBe(401);
  });
});

describe('R4', () => {
  test('refuses a bearer token', async () => {
    backend.requests.length = 0;
    const { outcome, result } = await stack.agent('privacy').call('crm_erase');
    expect([outcome, result.content[0].text, backend.requests]).toEqual(['deny', expect.stringContaining('bound'), []]);
  });

  test('goes through with a bound token and an approval', async () => {
    const erase = async () => send(await proofOf({ nonce: await nonceOf() }), { tool: 'crm_erase' });
    const { decision } = await erase();
    expect(decision.outcome).toBe('approval_required');
    expect(
      await stack.cli('approvals', 'approve', decision.approvalId, '--as', 'olga', '--group', 'officers'),
    ).toMatchObject({ status: 0 });
    expect((await erase()).outcome).toBe('allow');
    expect(backend.requests.at(-1)).toMatchObject({
      method: 'DELETE',
      headers: { authorization: 'Bearer the-crm-token' },
    });
  });
});

describe('a certificate that a proxy passes on', () => {
  async function certificateFor(service: string) {
    const folder = temporaryFolder();
    await (await CertificateAuthority.create()).issue({ service }, folder);
    return new X509Certificate(readFileSync(join(folder, 'tls.crt')));
  }

  test('binds a token, and can name the Client', async () => {
    const [own, other] = [await certificateFor('robot'), await certificateFor('robot')];
    const claims = { cnf: { 'x5t#S256': hash('sha256', own.raw, 'base64url') } };
    const holder = new Agent(stack.mcpUrl, stack.token('undeclared', { claims }));
    const erase = (header?: string, agent = holder) =>
      agent.call('crm_erase', {}, { headers: { 'client-cert': header } });
    const [rfc9440, nginx] = [`:${own.raw.toString('base64')}:`, encodeURIComponent(own.toString())];

    for (const header of [rfc9440, nginx]) expect((await erase(header)).outcome).toBe('approval_required');
    const twice = `${nginx}, ${encodeURIComponent(other.toString())}`;
    for (const header of [undefined, 'nonsense', twice, `:${other.raw.toString('base64')}:`])
      expect((await erase(header)).status).toBe(401);
    expect((await erase(rfc9440, stack.agent('undeclared'))).status).toBe(403);
  });
});
