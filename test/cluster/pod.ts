import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { type Agent, get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Host } from './host.ts';

export interface Container {
  readonly command: string[];
  readonly env: Record<string, string>;
  /** A descriptor of the file that takes its output. */
  readonly log: number;
  readonly probe: { port: number; path: string; timeoutMs: number; periodMs: number; failures: number };
  readonly preStopMs: number;
  readonly graceMs: number;
}

const EAGER_PROBE_MS = 300;
const RESTART_DELAY_MS = 500;

/** What a kubelet does for one pod: runs its container again when it ends, probes it, and stops it gracefully. */
export class Pod {
  ready = false;
  /** How often it ended by itself once it had been ready, and before: a service exits if it starts with no database. */
  crashes = 0;
  failedStarts = 0;
  #wasReady = false;
  #process!: ChildProcess;
  #isTerminating = false;

  constructor(
    readonly host: Host,
    private readonly container: Container,
    private readonly node: Agent,
    private readonly onReadiness: () => void,
  ) {
    this.#run();
    void this.#keepProbing();
  }

  /** As `kubectl exec` does. */
  exec(command: string[], env: Record<string, string> = {}): Promise<string> {
    return this.host.run(command, { env: { ...this.container.env, ...env } });
  }

  signal(signal: NodeJS.Signals): void {
    this.#process.kill(signal);
  }

  /** Resolves when the container has died. It is then started again. */
  async kill(): Promise<void> {
    if (this.#process.kill('SIGKILL')) await once(this.#process, 'exit');
  }

  /** Gives the exit code, which is null if the grace period ran out. */
  async terminate(): Promise<number | null> {
    this.abandon();
    this.#setReady(false);
    await sleep(this.container.preStopMs);
    const deadline = setTimeout(() => this.signal('SIGKILL'), this.container.graceMs);
    if (this.#process.kill('SIGTERM')) await once(this.#process, 'exit');
    clearTimeout(deadline);
    return this.#process.exitCode;
  }

  /** No more probes or restarts. */
  abandon(): void {
    this.#isTerminating = true;
  }

  #run(): void {
    if (this.#isTerminating) return;
    const { command, env, log } = this.container;
    this.#process = this.host.spawn(command, { env, stdio: ['ignore', log, log] }).once('exit', (_code, signal) => {
      if (this.#isTerminating) return;
      if (signal !== 'SIGKILL') this[this.#wasReady ? 'crashes' : 'failedStarts']++;
      this.#wasReady = false;
      this.#setReady(false);
      setTimeout(() => this.#run(), RESTART_DELAY_MS);
    });
  }

  async #keepProbing(): Promise<void> {
    const { periodMs, failures } = this.container.probe;
    for (
      let passedAt = 0;
      !this.#isTerminating;
      await sleep(this.ready ? periodMs : EAGER_PROBE_MS, undefined, { ref: false })
    ) {
      const passed = await this.#probe();
      if (this.#isTerminating) return;
      if (passed) passedAt = Date.now();
      if (passed || Date.now() - passedAt > periodMs * failures) this.#setReady(passed);
    }
  }

  #probe(): Promise<boolean> {
    const { port, path, timeoutMs } = this.container.probe;
    const request = { host: this.host.address, port, path, agent: this.node, signal: AbortSignal.timeout(timeoutMs) };
    return new Promise((resolve) => {
      get(request, (response) => resolve(response.resume().statusCode === 200)).on('error', () => resolve(false));
    });
  }

  #setReady(ready: boolean): void {
    if (ready === this.ready) return;
    this.ready = ready;
    this.#wasReady ||= ready;
    this.onReadiness();
  }
}
