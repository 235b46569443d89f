import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { DescService } from '@bufbuild/protobuf';
import { stringify } from 'yaml';
import { apiClient, type Api } from '../../apps/cli/src/api.ts';
import { DataFolder, type RunningStack } from '../../apps/cli/src/data-folder.ts';
import { Agent, type Era } from './agent.ts';
import { cliMain, runCli, testEnvironment, type CliResult } from './cli.ts';
import { eventually } from './eventually.ts';
import { ServiceProcess } from './service-process.ts';
import { temporaryFolder, writeFiles } from './temporary-folder.ts';

/** YAML text, or the documents as objects. */
type Documents = string | object[];
/** By domain or service, then by name. */
type Secrets = Record<string, Record<string, string>>;

export interface StackOptions {
  documents?: Documents;
  /** `mcpbus.config.yaml`, and any other files, to put beside `documents`. */
  config?: object;
  files?: Record<string, string | Uint8Array>;
  /** A folder to run, in place of the three above. */
  dir?: string;
  secrets?: Secrets;
  keys?: Secrets;
  /** One process a service costs several times the CPU: use it only to stop or freeze one. */
  split?: boolean;
  /** Such as `{ gateway: 2, pdp: 2 }`. Implies `split`. */
  replicas?: number | Record<string, number>;
  env?: Record<string, string>;
}

export interface TokenOptions {
  user?: string;
  groups?: string[];
  scopes?: string[];
  expiresInSeconds?: number;
  claims?: Record<string, unknown>;
}

/** Runs `mcpbus dev` as a child process. Start one in `beforeAll`, and `stop()` it in `afterAll`. */
export async function startStack(options: StackOptions = {}): Promise<Stack> {
  const stack = new Stack(options);
  await stack.start();
  return stack;
}

export class Stack {
  readonly dir: string;
  readonly data = new DataFolder(temporaryFolder());
  #child!: ChildProcess;
  #exited!: Promise<unknown>;
  #output = '';

  constructor(private readonly options: StackOptions) {
    const { dir, documents = '', config = {}, files, secrets = {}, keys = {} } = options;
    this.dir =
      dir ?? temporaryFolder({ 'bus.yaml': yamlOf(documents), 'mcpbus.config.yaml': stringify(config), ...files });
    for (const [domain, named] of Object.entries(secrets)) writeFiles(this.data.secrets(domain), named);
    for (const [service, named] of Object.entries(keys)) writeFiles(this.data.keys(service), named);
  }

  /** Also starts a stopped stack again, on the same data and a new port. */
  async start(): Promise<void> {
    const { split, replicas, env } = this.options;
    const counts = typeof replicas === 'object' ? Object.entries(replicas).map((pair) => pair.join('=')) : replicas;
    const flags = ['--port=0', ...(split ? ['--split'] : []), ...(counts ? [`--replicas=${String(counts)}`] : [])];
    this.#child = spawn(process.execPath, [cliMain, 'dev', this.dir, ...flags], {
      env: testEnvironment({ MCPBUS_DATA: this.data.root, ...env }),
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
    this.#exited = once(this.#child, 'exit');
    for (const stream of [this.#child.stdout!, this.#child.stderr!]) {
      stream.setEncoding('utf8').on('data', (chunk) => (this.#output += chunk));
    }
    await this.nextOutput(/^ready /m).catch(async (error) => {
      await this.stop();
      throw error;
    });
  }

  /** Gives the exit code. */
  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
    this.#child.kill(signal);
    await this.#exited;
    return this.#child.exitCode;
  }

  get running(): RunningStack {
    return JSON.parse(readFileSync(this.data.stackFile, 'utf8'));
  }
  get url(): string {
    return this.running.url;
  }
  get mcpUrl(): string {
    return `${this.url}/mcp`;
  }
  get issuer(): string {
    return this.running.issuer;
  }
  get databaseUrl(): string {
    return this.running.databaseUrl;
  }

  get dataDir(): string {
    return this.data.root;
  }
  get postgresPid(): number {
    return Number.parseInt(readFileSync(join(this.data.postgres, 'cluster/postmaster.pid'), 'utf8'));
  }

  /** The certificate of `gateway`, `pdp`, `fabric-sales`, `dev`, and so on. */
  tlsDir(service: string): string {
    return join(this.data.run, 'tls', service);
  }

  /** Where `pdp`, `pdp.2` or `fabric-sales` serves its RPCs. */
  address(replica: string): string {
    return `unix:${join(this.data.run, `${replica}.sock`)}`;
  }

  async token(client: string, options: TokenOptions = {}): Promise<string> {
    return (await this.#minter()).agent(client, options);
  }

  async operatorToken(name = 'operator', options: { groups?: string[]; roles?: string[] } = {}): Promise<string> {
    return (await this.#minter()).operator(name, options);
  }

  /** A caller with a token for `client`, or with none for null. `gateway` is the index of a replica. */
  agent(client: string | null, options: TokenOptions & { era?: Era; gateway?: number; path?: string } = {}): Agent {
    const { era, gateway = 0, path = '/mcp', ...claims } = options;
    return new Agent(
      this.running.gateways[gateway] + path,
      client === null ? undefined : this.token(client, claims),
      era,
    );
  }

  /** The operator has every role, unless given some, such as `['approver:finance']`. */
  api<Service extends DescService>(
    service: Service,
    { as, ...options }: { as?: string; groups?: string[]; roles?: string[] } = {},
  ): Api<Service> {
    const client = this.operatorToken(as, options).then((token): any => apiClient(service, { url: this.url, token }));
    const call = (name: string) => async (request: unknown) => (await client)[name](request);
    return Object.fromEntries(service.methods.map(({ localName }) => [localName, call(localName)])) as Api<Service>;
  }

  cli(...args: string[]): Promise<CliResult> {
    return runCli(args, { env: { MCPBUS_DATA: this.data.root } });
  }

  /** Replaces the documents, and resolves when they are live. Rejects with the problems if they are refused. */
  async edit(documents: Documents): Promise<void> {
    writeFiles(this.dir, { '.next': yamlOf(documents) });
    const answered = this.nextOutput(/^(revision \d+ is live|keeping revision \d+)$/m);
    renameSync(join(this.dir, '.next'), join(this.dir, 'bus.yaml'));
    if (/^keeping revision/m.test(await answered)) throw new Error(await answered);
  }

  /** One process of a split stack: `ledger`, `pdp.2`, `fabric-sales`. */
  service(name: string): ServiceProcess {
    return new ServiceProcess(name, this);
  }

  /** All that `dev` and the services have printed. They log warnings and errors, unless `config.log.level` says more. */
  logs(): string {
    return this.#output;
  }

  /** Waits for output, from now on, that matches, and gives it. */
  async nextOutput(pattern: RegExp): Promise<string> {
    const from = this.#output.length;
    const found = () => pattern.test(this.#output.slice(from));
    await eventually(() => found() || this.#child.stderr!.closed, 110_000).catch(() => {});
    if (!found()) throw new Error(`mcpbus dev never printed ${pattern}. It printed:\n${this.#output.slice(from)}`);
    return this.#output.slice(from);
  }

  async #minter() {
    const { tokenMinter } = await import('../../apps/cli/src/dev/identity-provider/mint.ts');
    return tokenMinter(this.data.root);
  }
}

function yamlOf(documents: Documents): string {
  if (typeof documents === 'string') return documents;
  return documents.map((document) => stringify(document, { aliasDuplicateObjects: false })).join('---\n');
}
