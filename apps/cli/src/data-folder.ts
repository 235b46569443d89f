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
  /** With `--split`, the process id of each service: `pdp`, `pdp-2`, `fabric-sales`, and so on. */
  processes: Record<string, number>;
}

export async function findRunningStack(data = new DataFolder()): Promise<RunningStack> {
  try {
    const stack = JSON.parse(await readFile(data.stackFile, 'utf8')) as RunningStack;
    process.kill(stack.pid, 0);
    return stack;
  } catch (cause) {
    throw new Error(
      `No dev stack is running on ${data.root}. Start one with "mcpbus dev DIR", or set MCPBUS_DATA to its data folder.`,
      { cause },
    );
  }
}
