import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { pino } from 'pino';
import { stringify } from 'yaml';
import { Catalog, keyOf, validateDocument } from '#documents';
import { derivePermitKey, PERMIT_LIFETIME_MS, type PermitClaims, signPermit } from '#permit';
import { type DispatchResponse, FabricService } from '#proto/fabric/v1/fabric';
import { PdpService } from '#proto/pdp/v1/pdp';
import { CatalogService } from '#proto/registry/v1/catalog';
import { type Cancellation, Feed, type PeerName, Peers, RpcServer } from '#rpc';
import { type ServiceDefinition, startService } from '#service';
import { CertificateAuthority } from '../../../../apps/cli/src/dev/certificates.ts';
import { eventually } from '../../../../test/support/eventually.ts';
import { temporaryFolder } from '../../../../test/support/temporary-folder.ts';
import { createFabric } from '../../src/index.ts';

export interface FabricOptions {
  /** Backends get a domain and an owner, and Capabilities a description, a risk of R1 and an open input. */
  documents: object[];
  secrets?: Record<string, string>;
  config?: object;
  env?: Record<string, string>;
  service?: ServiceDefinition;
}

export interface CallOptions {
  claims?: Partial<PermitClaims>;
  cancellation?: Cancellation;
}

export type TestFabric = Awaited<ReturnType<typeof startFabric>>;
export type Called = ReturnType<typeof calledFrom>;

const DOMAIN = 'sales';
const silent = pino({ level: 'silent' });
const DEFAULTS: Record<string, object> = {
  Backend: { domain: DOMAIN, owner: 'sales@example.com' },
  Capability: { description: 'For a test.', risk: 'R1', input: { type: 'object', additionalProperties: true } },
};

/** A real fabric behind mutual TLS. The test plays the registry, the PDP and the gateway. */
export async function startFabric({ documents, secrets = {}, config, env, service = createFabric() }: FabricOptions) {
  const dir = temporaryFolder(
    Object.fromEntries(Object.entries(secrets).map(([name, value]) => [`secrets/${name}`, value])),
  );
  const address = (name: string) => `unix:${join(dir, name)}.sock`;
  const authority = await CertificateAuthority.create();
  const tlsDir = async (peer: PeerName) => {
    await authority.issue(peer, join(dir, peer.service));
    return join(dir, peer.service);
  };
  const key = derivePermitKey(randomUUID(), DOMAIN);
  const snapshots = new Feed<{ revision: number; documentsJson: Uint8Array }>();
  let catalog = catalogOf(documents);
  let revision = 1;
  const publish = () => snapshots.publish({ revision, documentsJson: Buffer.from(JSON.stringify(catalog.documents)) });
  publish();

  const serve = async (name: string, contract: any, handlers: object) => {
    const server = new RpcServer(silent);
    const unused = contract.methods.map(({ localName }: any) => [localName, () => Promise.reject(new Error('unused'))]);
    server.serve(contract, { ...Object.fromEntries(unused), ...handlers });
    await server.listen(address(name), await tlsDir({ service: name }));
    return server;
  };
  const servers = await Promise.all([
    serve('registry', CatalogService, { watchCatalog: (_: unknown, call: Cancellation) => snapshots.follow(call) }),
    serve('pdp', PdpService, { getPermitKey: () => ({ key: key.export() }) }),
  ]);
  const settings = {
    url: 'http://127.0.0.1',
    services: { registry: address('registry'), pdp: address('pdp') },
    log: { level: process.env.TEST_LOG ?? 'silent' },
    ...config,
  };
  const running = await startService(service, {
    PATH: process.env.PATH,
    MCPBUS_CONFIG: join(temporaryFolder({ 'config.yaml': stringify(settings) }), 'config.yaml'),
    MCPBUS_TLS_DIR: await tlsDir({ service: 'fabric', domain: DOMAIN }),
    MCPBUS_LISTEN: address('fabric'),
    MCPBUS_DOMAIN: DOMAIN,
    MCPBUS_SECRETS_DIR: join(dir, 'secrets'),
    ...env,
  });

  const opened: Peers[] = [];
  const clientAs = async (name: string) => {
    const peers = new Peers(() => [address('fabric')], await tlsDir({ service: name }), silent);
    opened.push(peers);
    return peers.client(FabricService, DOMAIN);
  };
  const [gateway, registry, dev] = await Promise.all([clientAs('gateway'), clientAs('registry'), clientAs('dev')]);

  /** `args` may be JSON text, for digits that a JavaScript number cannot hold. */
  const permit = (name: string, args: object | string = {}, claims: Partial<PermitClaims> = {}) => {
    const capability = catalog.capability(name)!;
    const judged = { capability: keyOf(capability), digest: catalog.digestOf(capability), revision };
    const caller = { decision: randomUUID(), bearer: 'gateway', client: 'agent', user: null } as const;
    const all = { ...caller, ...judged, expiresAtMs: Date.now() + PERMIT_LIFETIME_MS, ...claims };
    return signPermit(key, all, typeof args === 'string' ? args : JSON.stringify(args));
  };

  return {
    address: address('fabric'),
    gatewayTlsDir: join(dir, 'gateway'),
    gateway,
    registry,
    clientAs,
    permit,
    async call(name: string, args?: object | string, { claims, cancellation }: CallOptions = {}) {
      return calledFrom(
        await gateway.dispatch({ permit: permit(name, args, claims) }, { timeoutMs: 60_000, cancellation }),
      );
    },
    probe: (backend: string) => registry.probe({ backendJson: JSON.stringify(catalog.get('Backend', backend)) }),
    /** The PDP judges by these documents from now on. The fabric hears of them when the function given is called. */
    revise(next: object[]) {
      catalog = catalogOf(next);
      revision++;
      return async () => {
        publish();
        await eventually(async () => (await dev.getRevision({})).revision === revision);
      };
    },
    async stop() {
      for (const peers of opened) peers.close();
      await running.stop();
      await Promise.all(servers.map((server) => server.close(0)));
    },
  };
}

export function calledFrom({
  resultJson,
  metaJson,
  errorJson,
  outcome,
  isError,
  notSent,
  message,
  url,
}: DispatchResponse) {
  const raw = Buffer.from(resultJson).toString();
  const result = raw ? JSON.parse(raw) : undefined;
  return {
    outcome,
    isError,
    notSent,
    message,
    url,
    /** The result as it was sent, with every digit. */
    raw,
    result,
    data: result?.structuredContent,
    text: result?.content?.[0]?.text as string,
    meta: metaJson ? JSON.parse(metaJson) : undefined,
    error: errorJson ? JSON.parse(errorJson) : undefined,
  };
}

function catalogOf(documents: object[]): Catalog {
  return new Catalog(
    documents.map((given: any) => {
      const checked: any = validateDocument({ ...DEFAULTS[given.kind], ...given });
      if (!checked.document) throw new Error(`${given.name}: ${JSON.stringify(checked.flaws)}`);
      return checked.document;
    }),
  );
}
