import { generateKeyPairSync, hash, sign } from 'node:crypto';
import { calculateJwkThumbprint } from 'jose';
import { tokenMinter } from '../../apps/cli/src/dev/identity-provider/mint.ts';
import type { Stack } from '../../test/support/stack.ts';
import type { Bench, Target } from '../harness/bench.ts';
import { CLIENT, echoDocuments, entitle, startBus, throughBus } from '../harness/bus.ts';
import { mcpWorkload, toolCall } from '../harness/mcp.ts';

const USERS = 5000;

/** What each way of authenticating costs, beside one cached bearer token. */
export default async function identity(bench: Bench): Promise<void> {
  const backend = await bench.serve('echo');
  const [echo, read] = echoDocuments(backend.url) as [object, object];
  const stack = await startBus(bench, {
    documents: [
      echo,
      read,
      { ...echo, name: 'exchanging', auth: { type: 'exchange', audience: 'echo' } },
      { ...read, name: 'bench.exchanged', alias: 'exchanged', backend: 'exchanging' },
      ...entitle('bench.echo', 'bench.exchanged'),
    ],
  });
  const behind = { backend: [backend.pid] };
  const bearer = await throughBus('one bearer token', stack, toolCall('echo'), behind);
  await bench.compare('Identity', [
    bearer,
    await withManyTokens(bearer, stack),
    await throughBus('token exchange', stack, toolCall('exchanged'), behind),
    await withDpop(bench, bearer, stack),
  ]);
}

async function withManyTokens(bearer: Target, stack: Stack): Promise<Target> {
  const mint = await tokenMinter(stack.data.root);
  const tokens = await Promise.all(
    Array.from({ length: USERS }, (_, at) => mint.agent(CLIENT, { user: `user-${at}` })),
  );
  return {
    ...bearer,
    ...(await mcpWorkload(stack.mcpUrl, toolCall('echo'))),
    name: `${USERS.toLocaleString('en')} distinct tokens`,
    freshHeaders: (id) => `authorization: Bearer ${tokens[id % USERS]}\r\n`,
  };
}

/** The load generator signs a new proof for every request, on the cores that the bus runs on. */
async function withDpop(bench: Bench, bearer: Target, stack: Stack): Promise<Target> {
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const jwk = publicKey.export({ format: 'jwk' });
  const token = await stack.token(CLIENT, { claims: { cnf: { jkt: await calculateJwkThumbprint(jwk) } } });
  const authorization = `DPoP ${token}`;
  const encode = (part: object): string => Buffer.from(JSON.stringify(part)).toString('base64url');
  const header = encode({ typ: 'dpop+jwt', alg: 'ES256', jwk });
  const claims = { htm: 'POST', htu: stack.mcpUrl, ath: hash('sha256', token, 'base64url') };
  const proofOf = (id: number, nonce?: string): string => {
    const signed = `${header}.${encode({ ...claims, nonce, jti: String(id), iat: Math.floor(Date.now() / 1000) })}`;
    const signature = sign('sha256', Buffer.from(signed), { key: privateKey, dsaEncoding: 'ieee-p1363' });
    return `${signed}.${signature.toString('base64url')}`;
  };

  // A client takes a new nonce from the 401 that retires the old one. Here a 401 fails the run, so it asks ahead.
  const askForNonce = async (): Promise<string> => {
    const { headers } = await stack.agent(null).call('echo', {}, { headers: { authorization, dpop: proofOf(0) } });
    return headers['dpop-nonce'] as string;
  };
  let nonce = await askForNonce();
  const timer = setInterval(
    () =>
      void askForNonce().then(
        (next) => (nonce = next),
        () => {},
      ),
    10_000,
  );
  bench.defer(() => clearInterval(timer));
  return {
    ...bearer,
    ...(await mcpWorkload(stack.mcpUrl, toolCall('echo'), { authorization })),
    name: 'DPoP',
    freshHeaders: (id) => `dpop: ${proofOf(id, nonce)}\r\n`,
  };
}
