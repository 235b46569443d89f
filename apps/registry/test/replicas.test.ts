import { join } from 'node:path';
import { pino } from 'pino';
import { CatalogService } from '#proto/registry/v1/catalog';
import { ChangeService } from '#proto/registry/v1/changes';
import { DevService } from '#proto/registry/v1/dev';
import { Cancellation, Code, follow, Peers, ROLES, type PeerName } from '#rpc';
import { type RunningService, startService } from '#service';
import { eventually } from '../../../test/support/eventually.ts';
import { type Postgres, startTestPostgres } from '../../../test/support/postgres.ts';
import { temporaryFolder, writeFiles } from '../../../test/support/temporary-folder.ts';
import { CertificateAuthority } from '../../cli/src/dev/certificates.ts';
import { service } from '../src/index.ts';
import { backend, capability, client, entitlement } from './documents.ts';

const folder = temporaryFolder();
const log = pino({ level: 'silent' });
const until = new Cancellation();
const replicas = new Map<string, RunningService>();
let postgres: Postgres;
let authority: CertificateAuthority;

async function start(name: string, registry: object): Promise<void> {
  const absent = `unix:${join(folder, 'absent.sock')}`;
  const config = { registry, log: { level: 'silent' }, services: { ledger: absent, fabric: absent } };
  writeFiles(folder, { [`${name}.json`]: JSON.stringify(config) });
  const env = {
    MCPBUS_CONFIG: join(folder, `${name}.json`),
    MCPBUS_TLS_DIR: join(folder, 'registry'),
    MCPBUS_LISTEN: `unix:${join(folder, `${name}.sock`)}`,
    MCPBUS_STATE_DIR: join(folder, name),
    DATABASE_URL: postgres.url,
  };
  replicas.set(name, await startService(service, env));
}

async function connect(replica: string, caller: PeerName): Promise<Peers> {
  const tlsDir = temporaryFolder();
  await authority.issue(caller, tlsDir);
  const peers = new Peers(() => [`unix:${join(folder, `${replica}.sock`)}`], tlsDir, log);
  until.onCancel(() => peers.close());
  return peers;
}

const bytes = (documents: unknown) => Buffer.from(JSON.stringify(documents));
const namesIn = ({ documentsJson }: { documentsJson: Uint8Array }) =>
  JSON.parse(Buffer.from(documentsJson).toString()).map(({ name }: any) => name);

async function applyFolder(replica: string, documents: unknown, caller = 'dev') {
  return (await connect(replica, { service: caller }))
    .client(DevService)
    .applyFolder({ documentsJson: bytes(documents) });
}

async function watch(replica: string, caller: PeerName): Promise<() => string[]> {
  const catalog = (await connect(replica, caller)).client(CatalogService);
  let names: string[] = [];
  await follow(
    (options) => catalog.watchCatalog({}, options),
    (snapshot) => void (names = namesIn(snapshot)),
    { until, log },
  );
  return () => names;
}

const company = [
  backend('crm', 'sales'),
  backend('books', 'finance'),
  capability('crm.get', 'crm'),
  capability('books.get', 'books'),
  entitlement('all', 'crm.get', 'books.get'),
];

beforeAll(async () => {
  [postgres, authority] = await Promise.all([startTestPostgres(), CertificateAuthority.create()]);
  await authority.issue({ service: 'registry' }, join(folder, 'registry'));
  await Promise.all([start('dev', { dev: true }), start('plain', {})]);
  await applyFolder('dev', company);
});

afterAll(async () => {
  until.cancel();
  await Promise.all([...replicas.values()].map((replica) => replica.stop()));
  await postgres.stop();
});

test('a fabric is sent the Backends and Capabilities of its own domain alone', async () => {
  expect((await watch('plain', { service: 'fabric', domain: 'sales' }))()).toEqual(['crm', 'crm.get']);
  const nameless = (await connect('plain', { service: 'fabric' })).client(CatalogService);
  await expect(Array.fromAsync(nameless.watchCatalog({}))).rejects.toMatchObject({ code: Code.PERMISSION_DENIED });
});

test('a change at one replica reaches the followers of another, and the past stays readable', async () => {
  const seen = await watch('plain', { service: 'entitlements' });
  const { revision } = await applyFolder('dev', [...company, client('newcomer', 'all')]);
  await eventually(() => seen().includes('newcomer'));
  const atMs = Date.now();
  await applyFolder('dev', company);
  await eventually(() => !seen().includes('newcomer'));

  const catalog = (await connect('plain', { service: 'pdp' })).client(CatalogService);
  expect(namesIn(await catalog.getCatalog({ point: { case: 'revision', value: revision } }))).toContain('newcomer');
  expect(namesIn(await catalog.getCatalog({ point: { case: 'revision', value: revision - 1 } }))).not.toContain(
    'newcomer',
  );
  expect(await catalog.getCatalog({ point: { case: 'atMs', value: atMs } })).toMatchObject({ revision });
  expect(await applyFolder('dev', company)).toMatchObject({ revision: revision + 1 });
});

test('only dev can skip review, only where the setting allows it, and never the gates', async () => {
  await expect(applyFolder('plain', [])).rejects.toMatchObject({ code: Code.PERMISSION_DENIED });
  await expect(applyFolder('dev', [], 'gateway')).rejects.toMatchObject({ code: Code.PERMISSION_DENIED });
  await expect(applyFolder('dev', [capability('x.get', 'nowhere')])).rejects.toThrow(/x\.get@1.*nowhere/);
  await expect(applyFolder('dev', [{ kind: 'Client' }])).rejects.toMatchObject({ code: Code.INVALID_ARGUMENT });
  await expect(applyFolder('dev', {})).rejects.toThrow('must be a JSON array');
  expect((await watch('plain', { service: 'entitlements' }))()).toHaveLength(company.length);
});

test('changes approved at once on two replicas all land, also while the ledger is down and after a restart', async () => {
  const as = (name: string) => ({
    operator: { name, groups: [], roles: Object.fromEntries(ROLES.map((role) => [role, ['*']])) },
  });
  const apis = await Promise.all(
    ['dev', 'plain'].map(async (name) => (await connect(name, { service: 'gateway' })).client(ChangeService)),
  );
  const sources = ['s0', 's1', 's2', 's3', 's4', 's5'];
  const changes = await Promise.all(
    sources.map(async (source, index) => {
      const { change, report } = await apis[index % 2].apply(
        { source, documentsJson: bytes([client(source, 'all')]) },
        as('alice'),
      );
      expect(report?.replay?.problem).toMatch(/the ledger did not answer/);
      return apis[(index + 1) % 2].approve({ id: change!.id }, as('bob'));
    }),
  );
  expect(new Set(changes.map(({ revision }) => revision)).size).toBe(sources.length);

  await replicas.get('plain')!.stop();
  await start('plain', {});
  expect((await watch('plain', { service: 'entitlements' }))()).toEqual(expect.arrayContaining(sources));
});
