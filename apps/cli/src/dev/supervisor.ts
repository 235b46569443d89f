import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment, RunningService } from '#service';
import { note } from '../output.ts';

export interface Supervised {
  readonly name: string;
  /** The script and its arguments. */
  readonly command: readonly string[];
  readonly env: Environment;
  /** A process that was killed leaves this behind, in the way of the next. */
  readonly socket: string;
  readonly onSpawn: (pid: number) => void;
}

const RESTART_DELAY_MS = { least: 100, most: 5000 };
const STOP_TIMEOUT_MS = 30_000;

/** Runs a service as a child process, and starts it again whenever it dies. Only a failed first start is an error. */
export class Supervisor implements RunningService {
  #child: ChildProcess | undefined;
  #stopping = false;

  constructor(private readonly service: Supervised) {}

  async start(): Promise<void> {
    if (!(await this.#spawn())) throw new Error(`The ${this.service.name} service did not start.`);
    void this.#keepAlive();
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    this.#child?.kill('SIGTERM');
    this.#child?.kill('SIGCONT');
    const timer = setTimeout(() => this.#child?.kill('SIGKILL'), STOP_TIMEOUT_MS);
    await this.#exit();
    clearTimeout(timer);
  }

  async #keepAlive(): Promise<void> {
    for (let delayMs = RESTART_DELAY_MS.least; ;) {
      const cause = await this.#exit();
      if (!this.#stopping) note(`${this.service.name} ended (${cause}); starting it again`);
      await sleep(delayMs);
      if (this.#stopping) return;
      const ready = await this.#spawn();
      if (ready) note(`${this.service.name} is back`);
      delayMs = ready ? RESTART_DELAY_MS.least : Math.min(delayMs * 2, RESTART_DELAY_MS.most);
    }
  }

  /** Resolves to whether the process became ready. */
  #spawn(): Promise<boolean> {
    const { command, env, socket, onSpawn } = this.service;
    rmSync(socket, { force: true });
    // In its own process group, Ctrl-C reaches it through us and in order. It ends by itself if we are killed.
    const child = fork(command[0]!, command.slice(1), {
      env,
      execArgv: [...process.execArgv, '--max-semi-space-size=16'],
      detached: true,
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    });
    this.#child = child;
    onSpawn(child.pid!);
    return new Promise((resolve) => child.once('message', () => resolve(true)).once('exit', () => resolve(false)));
  }

  async #exit(): Promise<string> {
    const child = this.#child!;
    if (child.exitCode === null && child.signalCode === null) await once(child, 'exit');
    return child.signalCode ?? `exit code ${child.exitCode}`;
  }
}
