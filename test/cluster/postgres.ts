import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdirSync, openSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { eventually } from '../support/eventually.ts';
import type { Host } from './host.ts';
import { FILES, type Network } from './network.ts';

/** The address of whichever server is the primary. */
export const POSTGRES_ADDRESS = '10.20.0.20';

const NOBODY = 65_534;
const HOME = `${FILES}/postgresql`;

/** PostgreSQL on one host; or on two, as a primary and a synchronous standby. */
export class Postgres {
  readonly #servers = new Map<Host, ChildProcess>();

  /** The first of `hosts` is the primary. */
  constructor(
    private readonly network: Network,
    readonly hosts: Host[],
    private readonly password: string,
  ) {}

  async start(): Promise<void> {
    const [primary, standby] = this.hosts as [Host, Host?];
    mkdirSync(this.network.outside(HOME));
    chownSync(this.network.outside(HOME), NOBODY, NOBODY);
    writeFileSync(this.network.outside(`${HOME}/password`), this.password);
    const flags = ['--username=admin', `--pwfile=${HOME}/password`, '--auth=scram-sha-256', '--encoding=UTF8'];
    await this.tool(['initdb', dataOf(primary), '--no-sync', ...flags]);
    const hba = this.network.outside(`${dataOf(primary)}/pg_hba.conf`);
    writeFileSync(hba, 'host all all all scram-sha-256\nhost replication all all scram-sha-256\n');
    await this.#holdAddress(primary, 'add');
    await this.#serve(primary);
    if (standby) await this.#follow(standby);
  }

  /** Runs one of PostgreSQL's programs, by default on the primary's host and as the administrator. */
  tool([program, ...args]: string[], host = this.hosts[0]!): Promise<string> {
    const env = { PGHOST: '127.0.0.1', PGUSER: 'admin', PGPASSWORD: this.password, PGDATABASE: 'postgres' };
    return host.run([programPath(program!), ...args], { uid: NOBODY, env });
  }

  async sql(...statements: string[]): Promise<string> {
    const commands = statements.map((statement) => `--command=${statement}`);
    return (await this.tool(['psql', '-XAtq', '--set=ON_ERROR_STOP=1', ...commands])).trim();
  }

  /** SIGINT is a fast shutdown, and SIGQUIT a crash. */
  async restart(signal: 'SIGINT' | 'SIGQUIT'): Promise<void> {
    await this.#stop(this.hosts[0]!, signal);
    await this.#serve(this.hosts[0]!);
    if (this.hosts.length > 1) await this.#untilSynchronous();
  }

  /** The primary crashes, the standby takes its address, and the old primary's host becomes the new standby. */
  async failOver(): Promise<void> {
    const [standby, lost] = this.hosts.reverse() as [Host, Host];
    await this.#holdAddress(lost, 'del');
    await this.#stop(lost, 'SIGQUIT');
    await this.sql('SELECT pg_promote()');
    await this.#holdAddress(standby, 'add');
    await Promise.all([...this.network.hosts].map((host) => host.run(['ip', 'neigh', 'flush', 'all']).catch(() => {})));
    await this.#follow(lost);
  }

  async #follow(standby: Host): Promise<void> {
    rmSync(this.network.outside(dataOf(standby)), { recursive: true, force: true });
    const flags = [`--host=${POSTGRES_ADDRESS}`, '--write-recovery-conf', '--checkpoint=fast', '--no-sync'];
    await this.tool(['pg_basebackup', `--pgdata=${dataOf(standby)}`, ...flags], standby);
    await this.#serve(standby);
    await this.#untilSynchronous();
  }

  async #untilSynchronous(): Promise<void> {
    await eventually(async () => /^sync$/m.test(await this.sql('SELECT sync_state FROM pg_stat_replication')));
  }

  async #serve(host: Host): Promise<void> {
    const settings = {
      listen_addresses: '0.0.0.0',
      unix_socket_directories: '',
      dynamic_shared_memory_type: 'sysv',
      max_connections: 200,
      wal_keep_size: '256MB',
      wal_retrieve_retry_interval: '200ms',
      synchronous_standby_names: this.hosts.length > 1 ? '*' : '',
    };
    const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
    const logFile = this.network.outside(`${FILES}/logs/${host.name}`);
    const log = openSync(logFile, 'a');
    const command = [programPath('postgres'), '-D', dataOf(host), ...flags];
    this.#servers.set(host, host.spawn(command, { uid: NOBODY, stdio: ['ignore', log, log] }));
    await eventually(() => this.tool(['pg_isready'], host)).catch(() => {
      throw new Error(`PostgreSQL did not start:\n${readFileSync(logFile, 'utf8').slice(-2000)}`);
    });
  }

  async #stop(host: Host, signal: NodeJS.Signals): Promise<void> {
    const server = this.#servers.get(host)!;
    server.kill(signal);
    await once(server, 'exit');
  }

  async #holdAddress(host: Host, change: 'add' | 'del'): Promise<void> {
    await host.run(['ip', 'address', change, `${POSTGRES_ADDRESS}/32`, 'dev', 'eth0']);
  }
}

const dataOf = (host: Host): string => `${HOME}/${host.name}`;

/** Distributions put only some of PostgreSQL's programs on PATH. */
function programPath(name: string): string {
  const initdb = process.env
    .PATH!.split(delimiter)
    .map((folder) => join(folder, 'initdb'))
    .find(existsSync);
  return initdb ? join(dirname(realpathSync(initdb)), name) : name;
}
