import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { Secrets, type ServiceContext } from '#service';
import { withoutSecrets } from '../../results/redaction.ts';
import type { ProcessSettings } from './processes.ts';

const GRACE_MS = 1000;
const KEPT_STDERR = 2000;

const running = new Set<Child>();
process.once('exit', () => running.forEach((child) => child.signal('SIGKILL')));

/** One run of a declared program, with only the environment declared for it. */
export class Child {
  readonly process: ChildProcessWithoutNullStreams;
  /** Resolves with why it ended. */
  readonly ended: Promise<Error>;
  /** The secrets in its environment. */
  readonly secrets: string[];
  #stderr = '';

  constructor({ command, args, cwd, env, secrets, inherit }: ProcessSettings, context: ServiceContext) {
    const store = new Secrets(context.env.MCPBUS_SECRETS_DIR, 'MCPBUS_SECRET_', context.env);
    const secret = Object.entries(secrets).map(([variable, name]) => [variable, store.get(name)] as const);
    const inherited = inherit.map((variable) => [variable, context.env[variable]] as const);
    this.secrets = secret.map(([, value]) => value);
    // A group of its own, so that whatever it starts (as npx does) ends with it.
    this.process = spawn(command, args, {
      cwd,
      env: { ...Object.fromEntries(inherited), ...env, ...Object.fromEntries(secret) },
      detached: true,
    });
    running.add(this);
    this.process.stdin.on('error', () => {}); // Its end is seen below.
    this.process.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = withoutSecrets(this.#stderr + text, this.secrets).slice(-KEPT_STDERR);
    });
    this.process.once('exit', () => this.signal('SIGKILL'));
    this.ended = new Promise<Error>((resolve) => {
      this.process.on('error', resolve);
      this.process.once('close', (status, signal) =>
        resolve(new Error(`${command} ended with ${signal ?? `status ${status}`}. ${this.#stderr.trim().slice(-400)}`)),
      );
    }).finally(() => running.delete(this));
  }

  /** Asks, as the protocol says: by closing its input, then with SIGTERM, then with SIGKILL. */
  async stop(): Promise<void> {
    this.process.stdin.end();
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      if (await Promise.race([this.ended, sleep(GRACE_MS, undefined, { ref: false })])) return;
      this.signal(signal);
    }
  }

  signal(signal: NodeJS.Signals): void {
    try {
      if (this.process.pid) process.kill(-this.process.pid, signal);
    } catch {
      // The whole group has ended already.
    }
  }
}
