import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import type { DescService } from '@bufbuild/protobuf';
import { type Api, apiClient } from '../../apps/cli/src/api.ts';
import { type TokenMinter, tokenMinter } from '../../apps/cli/src/dev/identity-provider/mint.ts';
import { type CliResult, root, runCli, testEnvironment } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { render, type Values } from './chart.ts';
import { SECRETS } from './container.ts';
import { allowOnly, NODE_ADDRESS, type PodGroup } from './firewall.ts';
import type { Host } from './host.ts';
import { startIngress } from './ingress.ts';
import { FILES, Network } from './network.ts';
import { Postgres, POSTGRES_ADDRESS } from './postgres.ts';
import { POD_RANGE, Workload } from './workload.ts';

export interface ClusterOptions {
  /** The values of each release, by its name. The platform's is `mcpbus`. */
  releases: { mcpbus: Values } & Record<string, Values>;
  standby?: boolean;
}

const PROVIDER = `${SECRETS}/identity-provider`;
const INGRESS: PodGroup = { namespace: 'ingress', labels: {}, range: '10.20.4.1' };
const MONITORING: PodGroup = { namespace: 'monitoring', labels: {}, range: '10.20.5.1' };
/** The company's own firewall lets every pod through, so it is the chart that tells one from another. */
const COMPANY_FIREWALL = allowOnly('input', [`ip saddr { ${POD_RANGE}, 10.20.0.0/22 }`]);

export const script = (name: string, ...args: string[]): string[] => [
  'node',
  `dist/examples/compose/${name}.js`,
  ...args,
];

/** The rendered chart, run as processes in network namespaces, with all that a company would put around it. */
export class Cluster implements AsyncDisposable {
  network!: Network;
  postgres!: Postgres;
  mint!: TokenMinter;
  /** The ingress controller, on loopback. */
  url!: string;
  ingress!: Host;
  monitoring!: Host;
  workloads: Workload[] = [];
  migration!: Workload;
  readonly cleanup = new AsyncDisposableStack();
  readonly #platform: Values;

  constructor(private readonly options: ClusterOptions) {
    this.#platform = structuredClone(options.releases.mcpbus);
    // The provider has a private authority, and its own name for the group of operators.
    const trust = { name: 'NODE_EXTRA_CA_CERTS', value: `${PROVIDER}/tls/ca.crt` };
    const { defaults, services } = this.#platform;
    services.gateway.env = services.orchestrator.env = [...(defaults?.env ?? []), trust];
    const roles = ['author', 'reviewer', 'approver', 'auditor', 'operator'];
    this.#platform.config.operators.roles.push({ group: 'role:all', roles, domains: '*' });
  }

  /** Everything but the workloads, so that backends can be added first. */
  async prepare(): Promise<void> {
    this.network = this.cleanup.use(await Network.create());
    mkdirSync(this.network.outside(`${FILES}/logs`));
    await this.#install();
    await this.issueSecrets();
    await Promise.all([this.#startPostgres(), this.#startIdentityProvider(), this.#startIngress()]);
    this.monitoring = await this.network.addHost('collector.monitoring', MONITORING.range);
  }

  async start(): Promise<void> {
    this.cleanup.defer(() => this.pods.forEach((pod) => pod.abandon()));
    await Promise.all(this.workloads.map((workload) => workload.start()));
    await this.untilReady();
  }

  /** Makes the keys that are missing, and new certificates from a new authority. */
  async issueSecrets(): Promise<void> {
    const { url, config } = this.#platform;
    const domains = this.workloads.flatMap(({ name }) => /^fabric-(.+)/.exec(name)?.[1] ?? []);
    const issuer = config.identity.issuers[0].issuer;
    await this.network.switchHost.run(script('set-up', SECRETS, url, issuer, POSTGRES_ADDRESS, ...domains));
  }

  /** Applies a folder, by default the example company's, and has the change reviewed. */
  async publish(...folder: string[]): Promise<void> {
    const [, ...args] = script('publish', this.network.outside(PROVIDER), ...folder);
    await promisify(execFile)(process.execPath, args, { cwd: root, env: testEnvironment({ MCPBUS_URL: this.url }) });
  }

  /** A host of the company's, outside Kubernetes. */
  async addSystem(name: string, address: string): Promise<Host> {
    const host = await this.network.addHost(name, address);
    await host.nft(COMPANY_FIREWALL);
    return host;
  }

  get pods() {
    return this.workloads.flatMap(({ pods }) => pods);
  }

  workload(name: string): Workload {
    return this.workloads.find((workload) => workload.name === name)!;
  }

  async untilReady(): Promise<void> {
    await eventually(
      () => this.pods.every(({ ready }) => ready) || this.pods.some(({ failedStarts }) => failedStarts > 20),
      180_000,
    ).catch(() => {});
    const late = this.pods.filter(({ ready }) => !ready).map(({ host }) => host.name);
    if (late.length > 0) throw new Error(`Not ready: ${late.join(', ')}\n${this.logs(late[0]).slice(-3000)}`);
  }

  async api<Service extends DescService>(service: Service, operator = 'operator'): Promise<Api<Service>> {
    return apiClient(service, { url: this.url, token: await this.mint.operator(operator) });
  }

  async cli(...args: string[]): Promise<CliResult> {
    return runCli(args, { env: { MCPBUS_URL: this.url, MCPBUS_TOKEN: await this.mint.operator('operator') } });
  }

  /** What the hosts whose names begin so have logged. */
  logs(prefix = ''): string {
    const names = readdirSync(this.network.outside(`${FILES}/logs`)).filter((name) => name.startsWith(prefix));
    return names.map((name) => this.read(`${FILES}/logs/${name}`)).join('');
  }

  read(path: string): string {
    return readFileSync(this.network.outside(path), 'utf8');
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.cleanup.disposeAsync();
  }

  async #install(): Promise<void> {
    const releases = Object.entries({ ...this.options.releases, mcpbus: this.#platform });
    const objects = releases.flatMap(([release, values]) => render(release, values).objects);
    const node = (await this.network.addHost('node', NODE_ADDRESS)).httpAgent();
    this.cleanup.defer(() => node.destroy());
    const around = { network: this.network, objects, groups: [INGRESS, MONITORING], node };
    const all = objects.filter(({ spec }) => spec?.template).map((one, index) => new Workload(one, index, around));
    around.groups.push(...all);
    this.workloads = all.filter(({ object }) => object.kind !== 'Job');
    this.migration = all.find(({ object }) => object.kind === 'Job')!;
  }

  async #startPostgres(): Promise<void> {
    const hosts = [await this.addSystem('postgres-a', '10.20.0.21')];
    if (this.options.standby) hosts.push(await this.addSystem('postgres-b', '10.20.0.22'));
    this.postgres = new Postgres(this.network, hosts, this.read(`${SECRETS}/postgres/admin`));
    await this.postgres.start();
    await this.migration.runJob();
  }

  async #startIdentityProvider(): Promise<void> {
    const { hostname } = new URL(this.#platform.config.identity.issuers[0].issuer);
    await (await this.network.addHost(hostname, '10.20.0.10')).serve(script('identity-provider', PROVIDER));
    this.mint = await tokenMinter(this.network.outside(PROVIDER));
  }

  async #startIngress(): Promise<void> {
    const { host } = new URL(this.#platform.url);
    this.ingress = await this.network.addHost(host, INGRESS.range);
    const tls = { cert: this.read(`${SECRETS}/ingress/tls.crt`), key: this.read(`${SECRETS}/ingress/tls.key`) };
    this.url = this.cleanup.use(await startIngress(this.ingress, this.workload('gateway'), tls)).url;
  }
}
