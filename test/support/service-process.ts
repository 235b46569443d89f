import { setTimeout } from 'node:timers/promises';
import type { Stack } from './stack.ts';

/** One service of a split stack, for tests of what happens when it fails. */
export class ServiceProcess {
  constructor(
    private readonly name: string,
    private readonly stack: Stack,
  ) {}

  get pid(): number {
    const pid = this.stack.running.processes[this.name];
    if (!pid) throw new Error(`The stack has no process ${this.name}. Is it split?`);
    return pid;
  }

  /** Its connections stay open and nothing answers, as in a network partition. Undone by `resume`. */
  freeze(): void {
    process.kill(this.pid, 'SIGSTOP');
  }

  resume(): void {
    process.kill(this.pid, 'SIGCONT');
  }

  /** Kills it, and resolves when its replacement takes requests. */
  async kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    process.kill(this.pid, signal);
    await this.#back();
  }

  /** Kills it and keeps it down until `start`, by freezing its replacement before that can listen. */
  async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    const { pid } = this;
    process.kill(pid, signal);
    while (this.pid === pid) await setTimeout(5);
    this.freeze();
  }

  async start(): Promise<void> {
    this.resume();
    await this.#back();
  }

  #back(): Promise<string> {
    return this.stack.nextOutput(new RegExp(`^${this.name} is back$`, 'm'));
  }
}
