import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';

/** Where a dev stack keeps what lasts across restarts. Only its owner can enter it. */
export class DataFolder {
  readonly root: string;

  constructor(root = process.env.MCPBUS_DATA || '.mcpbus') {
    this.root = resolve(root);
  }

  /** Describes the running stack; absent when none runs. */
  get stackFile(): string {
    return join(this.root, 'stack.json');
  }
  get postgres(): string {
    return join(this.root, 'postgres');
  }
  get identityProvider(): string {
    return join(this.root, 'identity-provider');
  }
  /** One file for each secret of the domain's backends. */
  secrets(domain: string): string {
    return join(this.root, 'secrets', domain);
  }
  /** One file for each key of a service, such as `pdp` or `fabric-sales`. */
  keys(service: string): string {
    return join(this.root, 'keys', service);
  }
  /** What one replica, or the sample systems, keep on disk. */
  state(instance: string): string {
    return join(this.root, 'state', instance);
  }
  /** A link to the running stack's temporary folder, which holds its sockets, certificates and configuration. */
  get run(): string {
    return join(this.root, 'run');
  }
}

/** What `stack.json` holds. */
export interface RunningStack {
  pid: number;
  /** The gateway's origin, such as `http://127.0.0.1:8080`. */
  url: string;
  /** The origin of each gateway replica; the first is `url`. */
  gateways: string[];
  /** The dev identity provider. */
  issuer: string;
  databaseUrl: string;
  /** With `--split`, the process id of each service: `pdp`, `pdp.2`, `fabric-sales`, and so on. */
  processes: Record<string, number>;
}

export async function findRunningStack(data = new DataFolder()): Promise<RunningStack> {
  const stack = await lastStack(data);
  if (stack && isRunning(stack.pid)) return stack;
  throw new Error(
    `No dev stack is running on ${data.root}. Start one with "mcpbus dev DIR", or set MCPBUS_DATA to its data folder.`,
  );
}

/** The stack that runs on this folder, or ran until it was killed. */
export function lastStack(data: DataFolder): Promise<RunningStack | undefined> {
  return readFile(data.stackFile, 'utf8').then(
    (text) => JSON.parse(text) as RunningStack,
    () => undefined,
  );
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
