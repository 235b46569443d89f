import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Server, ServerCredentials, status, type handleUnaryCall, type Metadata } from '@grpc/grpc-js';
import { documentsFrom, readGrpc } from '#importers';
import { validateInput } from '#schemas';
import { root } from '../../../test/support/cli.ts';
import { temporaryFolder } from '../../../test/support/temporary-folder.ts';
import { describeAdapterContract } from './support/contract.ts';
import { startFabric } from './support/fabric.ts';

const folder = temporaryFolder({ 'stock.proto': readFileSync(join(import.meta.dirname, 'fixtures/stock.proto')) });
const descriptors = join(folder, 'stock.binpb');
execFileSync(join(root, 'node_modules/.bin/buf'), ['build', '--exclude-source-info', '-o', descriptors], {
  cwd: folder,
});

async function startStock() {
  const server = new Server();
  const seen = { hung: 0, metadata: undefined as Metadata | undefined, serving: 1 };
  const same = (bytes: Buffer) => bytes;
  const serve = (path: string, handler: handleUnaryCall<Buffer, Buffer>) =>
    server.register(path, handler, same, same, 'unary');
  serve('/acme.Stock/GetItem', ({ request, metadata }, answer) => ((seen.metadata = metadata), answer(null, request)));
  serve('/acme.Stock/Fail', (_, answer) => answer({ code: status.NOT_FOUND, details: 'No such item for t0p-secret' }));
  serve('/acme.Stock/Hang', () => seen.hung++);
  serve('/acme.Stock/Large', (_, answer) => answer(null, Buffer.alloc(300_000)));
  serve('/grpc.health.v1.Health/Check', (_, answer) => answer(null, Buffer.from([8, seen.serving])));
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure());
  return { port, seen, stop: async () => server.forceShutdown() };
}

const auth = { type: 'bearer', secret: 'token' };
const secrets = { token: 't0p-secret' };

describeAdapterContract('grpc', async () => {
  const { port, seen, stop } = await startStock();
  const method = (name: string) => ({ call: { method: `acme.Stock/${name}` } });
  return {
    port,
    backend: (at) => ({
      type: 'grpc',
      url: `grpc://127.0.0.1:${at}`,
      auth,
      descriptorSet: readFileSync(descriptors, 'base64'),
    }),
    secrets,
    capabilities: { echo: method('GetItem'), fail: method('Fail'), hang: method('Hang'), large: method('Large') },
    hung: () => seen.hung,
    stop,
  };
});

test('an imported service is called with its credential, and says when it is not serving', async () => {
  const stock = await startStock();
  const imported = documentsFrom(readGrpc(descriptors), { domain: 'sales', url: `grpc://127.0.0.1:${stock.port}` });
  const [backend, ...capabilities] = imported.documents as any[];
  expect(imported.skipped).toEqual([{ id: 'Watch', reason: 'it streams' }]);
  expect(capabilities.slice(0, 2)).toMatchObject([
    { name: 'stock.get_item', risk: 'R1' },
    { name: 'stock.fail', risk: 'R2' },
  ]);

  const fabric = await startFabric({ secrets, documents: [{ ...backend, auth }, ...capabilities] });
  try {
    const args = {
      state: 'STATE_SOLD',
      spare_parts: [{ number: 7 }],
      counts: { a: 1 },
      seen_at: '2026-09-30T12:00:00Z',
    };
    expect(validateInput(capabilities[0].input, args)).toBeUndefined();
    expect((await fabric.call('stock.get_item', args)).data).toMatchObject({
      ...args,
      text: '',
      spare_parts: [{ number: '7' }],
    });
    expect(stock.seen.metadata!.get('authorization')).toEqual(['Bearer t0p-secret']);
    expect(await fabric.call('stock.get_item', { colour: 'red' })).toMatchObject({ outcome: 'invalid', notSent: true });
    stock.seen.serving = 2;
    expect(await fabric.probe('stock')).toMatchObject({ healthy: false });
  } finally {
    await Promise.all([fabric.stop(), stock.stop()]);
  }
});
