import { mkdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { PeerName } from '#rpc';
import { startService, type Environment, type RunningService, type ServiceDefinition } from '#service';
import type { DataFolder } from '../data-folder.ts';
import type { CertificateAuthority } from './certificates.ts';
import { ensureKeys } from './keys.ts';
import { Supervisor } from './supervisor.ts';
import { nameOf, SERVICES, type Replica, type ServiceName, type Topology } from './topology.ts';

export interface Deployment {
  readonly data: DataFolder;
  readonly topology: Topology;
  readonly authority: CertificateAuthority;
  readonly databaseUrl: string;
  readonly gatewayPorts: readonly number[];
  /** The URL of the module of each domain team's own fabric. */
  readonly teamFabrics: ReadonlyMap<string, string>;
  readonly split: boolean;
  readonly onSpawn: (name: string, pid: number) => void;
}

/** Starts services, in this process or each in its own, and stops them from the gateway inwards. */
export class Services implements AsyncDisposable {
  readonly #starts = new Map<string, Promise<void>>();
  readonly #running: { service: string; running: RunningService }[] = [];

  constructor(private readonly deployment: Deployment) {}

  /** Resolves when every replica takes requests. Asking again starts nothing more. */
  start(service: ServiceName, domain?: string): Promise<void> {
    const peer = { service, domain };
    const started = this.#starts.get(nameOf(peer)) ?? this.#start(peer);
    this.#starts.set(nameOf(peer), started);
    return started;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const tier of SERVICES.toReversed()) {
      await Promise.all(this.#running.filter(({ service }) => service === tier).map(({ running }) => running.stop()));
    }
  }

  async #start(peer: PeerName): Promise<void> {
    const { data, topology, authority, teamFabrics, split, onSpawn } = this.deployment;
    const teamModule = teamFabrics.get(peer.domain ?? '');
    const module = teamModule ?? import.meta.resolve(`#apps/${peer.service}`);
    const { service: definition } = (await import(module)) as { service?: ServiceDefinition };
    if (!definition) throw new Error(`${fileURLToPath(module)} must export its fabric as "service".`);
    ensureKeys(data.keys(nameOf(peer)), definition.keys);
    if (peer.domain) mkdirSync(data.secrets(peer.domain), { recursive: true, mode: 0o700 });
    await authority.issue(peer, topology.tlsFolder(peer));

    const startReplica = async (replica: Replica) => {
      const env = this.#environment(peer, replica);
      if (!split) return void this.#running.push({ ...peer, running: await startService(definition, env) });
      const command = teamModule
        ? [beside(import.meta.url, 'team-fabric.js'), teamModule]
        : [beside(module, 'main.js')];
      const supervisor = new Supervisor({ ...replica, command, env, onSpawn: (pid) => onSpawn(replica.name, pid) });
      this.#running.push({ ...peer, running: supervisor });
      await supervisor.start();
    };
    await Promise.all(topology.replicas(peer).map(startReplica));
  }

  #environment(peer: PeerName, { name, index, socket }: Replica): Environment {
    const { data, topology, databaseUrl, gatewayPorts } = this.deployment;
    const inherited = Object.entries(process.env).filter(([key]) => peer.domain || !key.startsWith('MCPBUS_SECRET_'));
    return {
      ...Object.fromEntries(inherited),
      DATABASE_URL: databaseUrl,
      MCPBUS_CONFIG: topology.configFile,
      MCPBUS_TLS_DIR: topology.tlsFolder(peer),
      MCPBUS_LISTEN: `unix:${socket}`,
      MCPBUS_HTTP_LISTEN: peer.service === 'gateway' ? `127.0.0.1:${gatewayPorts[index]}` : undefined,
      MCPBUS_INSTANCE: name,
      MCPBUS_STATE_DIR: data.state(name),
      MCPBUS_KEYS_DIR: data.keys(nameOf(peer)),
      MCPBUS_DOMAIN: peer.domain,
      MCPBUS_SECRETS_DIR: peer.domain && data.secrets(peer.domain),
    };
  }
}

const beside = (module: string, file: string) => fileURLToPath(new URL(file, module));
