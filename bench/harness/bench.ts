import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import Table from 'cli-table3';
import { load, type Measurement, type Workload } from './load.ts';
import { cpuMicroseconds, memoryMiB, type Processes } from './usage.ts';

export type Suite = (bench: Bench) => Promise<void>;

export interface Target extends Workload {
  readonly name: string;
  readonly processes: () => Processes;
  /** Told how many calls were answered, so that it can count their records and wait for the last. */
  readonly afterRound?: (calls: number, since: Date) => Promise<void>;
}

export interface Round extends Measurement {
  /** CPU microseconds a call, by process. */
  readonly cpu: Record<string, number>;
  readonly memoryMiB: Record<string, number>;
}

export interface Pace {
  readonly warmUp: number;
  readonly seconds: number;
  readonly rounds: number;
}

/** What a suite works with. Whatever it starts is stopped when the suite ends. */
export class Bench extends AsyncDisposableStack {
  readonly #warm = new WeakSet<Target>();

  constructor(readonly pace: Pace) {
    super();
  }

  /** Starts a script of `bench/servers`, which prints its URL. */
  async serve(name: string, env: Record<string, string> = {}): Promise<{ url: string; pid: number }> {
    const child = spawn(process.execPath, [serverScript(name)], {
      env: { ...process.env, ...env },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    this.defer(() => void child.kill());
    const [line] = (await once(child.stdout, 'data')) as [Buffer];
    return { url: line.toString().trim(), pid: child.pid as number };
  }

  /** Measures the targets in alternating rounds, and prints the median round of each, as a ratio of `baseline`'s. */
  async compare(
    title: string,
    targets: Target[],
    { connections = 32, baseline = targets[0] } = {},
  ): Promise<Map<Target, Round>> {
    for (const target of targets.filter((one) => !this.#warm.has(one))) {
      await this.round(target, connections, this.pace.warmUp);
      this.#warm.add(target);
    }
    const rounds = new Map(targets.map((target) => [target, [] as Round[]]));
    for (let count = 0; count < this.pace.rounds; count++) {
      for (const [target, done] of rounds) done.push(await this.round(target, connections, this.pace.seconds));
    }
    const medians = new Map([...rounds].map(([target, done]) => [target, median(done)]));
    const base = medians.get(baseline as Target) as Round;
    this.table(
      `${title}, ${connections} ${connections === 1 ? 'connection' : 'connections'}`,
      ['', 'calls/s', `× ${baseline?.name}`, 'p50 ms', 'p99 ms', 'CPU µs a call (memory MiB)'],
      [...medians].map(([{ name }, round]) => [
        name,
        round.perSecond.toFixed(round.perSecond < 100 ? 1 : 0),
        (round.perSecond / base.perSecond).toFixed(2),
        round.p50Ms.toFixed(2),
        round.p99Ms.toFixed(2),
        Object.entries(round.cpu)
          .map(([part, cpu]) => `${part} ${cpu.toFixed(0)} (${round.memoryMiB[part]?.toFixed(0)})`)
          .join(', '),
      ]),
    );
    return medians;
  }

  /** One wrong answer fails the run: a figure with errors behind it is no figure. */
  async round(target: Target, connections: number, seconds: number): Promise<Round> {
    const each = (valueOf: (pids: readonly number[], part: string) => number): Record<string, number> =>
      Object.fromEntries(Object.entries(target.processes()).map(([part, pids]) => [part, valueOf(pids, part)]));
    const before = each(cpuMicroseconds);
    const since = new Date();
    const measured = await load(target, connections, seconds);
    if (measured.errors > 0)
      throw new Error(`${target.name}: ${measured.errors} wrong answers. The first: ${measured.firstError}`);
    const cpu = each((pids, part) => (cpuMicroseconds(pids) - (before[part] ?? 0)) / measured.calls);
    const round = { ...measured, cpu, memoryMiB: each(memoryMiB) };
    await target.afterRound?.(measured.calls, since);
    return round;
  }

  table(title: string, head: string[], rows: string[][]): void {
    const table = new Table({ head, style: { head: [], border: [], compact: true } });
    table.push(...rows);
    console.log(`\n${title}\n${table.toString()}`);
  }
}

export function serverScript(name: string): string {
  return fileURLToPath(new URL(`../servers/${name}.js`, import.meta.url));
}

function median(rounds: Round[]): Round {
  return rounds.toSorted((a, b) => a.perSecond - b.perSecond)[Math.floor(rounds.length / 2)] as Round;
}
