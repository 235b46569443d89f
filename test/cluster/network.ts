import { spawn, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { Host, PATH, TIED_TO_US, untilReady } from './host.ts';

/** A tmpfs that only the hosts see. It holds all their files, and goes with them. */
export const FILES = '/run';

const IDLE = 'echo ready; exec sleep infinity';
const SWITCH = `
  mount -t tmpfs -o mode=755 tmpfs ${FILES}
  touch ${FILES}/hosts && mount --bind ${FILES}/hosts /etc/hosts
  echo 'hosts: files' > ${FILES}/nsswitch && mount --bind ${FILES}/nsswitch /etc/nsswitch.conf
  ip link add name bridge0 type bridge && ip link set bridge0 up`;
/** The hosts file is overwritten in place and never shrinks, so that no reader finds it empty. */
const HOSTS_FILE_BYTES = 4096;

/** Why no test network can be made here, if so. */
export function whyNoNetwork(): string | undefined {
  if (process.getuid?.() !== 0) return 'network namespaces need root';
  const missing = ['helm', 'ip', 'nft', 'nsenter', 'setpriv', 'unshare'].filter(
    (program) => spawnSync('sh', ['-c', `command -v ${program}`], { env: { PATH } }).status !== 0,
  );
  if (missing.length > 0) return `${missing.join(', ')} not installed`;
  const { status } = spawnSync('unshare', ['--net', '--mount', 'nft', 'add', 'table', 'inet', 't'], { env: { PATH } });
  return status === 0 ? undefined : 'this kernel or sandbox allows no network namespaces with nftables';
}

/** Hosts on one bridge in 10.20.0.0/16, which is itself in a namespace: this machine's network is never touched. */
export class Network implements AsyncDisposable {
  readonly hosts = new Set<Host>();
  readonly #names = new Map<string, readonly string[]>([['localhost', ['127.0.0.1']]]);
  #links = 0;

  private constructor(readonly switchHost: Host) {}

  static async create(): Promise<Network> {
    const unshare = ['unshare', '--net', '--mount', '--uts', '--ipc', 'sh', '-ec', `${SWITCH}\n${IDLE}`];
    const holder = spawn(TIED_TO_US[0]!, [...TIED_TO_US.slice(1), ...unshare], { env: { PATH } });
    await untilReady(holder);
    return new Network(new Host('switch', '', holder));
  }

  /** Where we find a file that the hosts know as `path`. */
  outside(path: string): string {
    return `/proc/${this.switchHost.pid}/root${path}`;
  }

  async addHost(name: string, address: string): Promise<Host> {
    const link = `link${++this.#links}`;
    const setUp = `
      echo ${name} > /proc/sys/kernel/hostname
      ip link add eth0 type veth peer name ${link} netns ${this.switchHost.pid}
      nsenter --target=${this.switchHost.pid} --net ip link set ${link} master bridge0 up
      ip address add ${address}/16 dev eth0 && ip link set eth0 up && ip link set lo up`;
    const holder = await this.switchHost.serve([
      'unshare',
      '--net',
      '--uts',
      '--ipc',
      'sh',
      '-ec',
      `${setUp}\n${IDLE}`,
    ]);
    const host = new Host(name, address, holder);
    this.hosts.add(host);
    this.name(name, [address]);
    return host;
  }

  async removeHost(host: Host): Promise<void> {
    this.hosts.delete(host);
    this.#names.delete(host.name);
    await host.remove();
  }

  /** Gives a name all these addresses, as DNS does for a headless service. */
  name(name: string, addresses: readonly string[]): void {
    this.#names.set(name, addresses);
    const lines = [...this.#names].flatMap(([one, all]) => all.map((address) => `${address} ${one}\n`));
    writeFileSync(this.outside(`${FILES}/hosts`), lines.join('').padEnd(HOSTS_FILE_BYTES, '\n'), { flag: 'r+' });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([...this.hosts].map((host) => host.remove()));
    await this.switchHost.remove();
  }
}
