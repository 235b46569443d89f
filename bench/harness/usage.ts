import { readFileSync } from 'node:fs';

/** The processes that serve a target, under the names that the report gives them. */
export type Processes = Record<string, readonly number[]>;

/** Linux counts CPU time in hundredths of a second. */
const MICROSECONDS_A_TICK = 10_000;

export function cpuMicroseconds(pids: readonly number[]): number {
  return sum(pids, (pid) => {
    // User and system time, of the process and of the children that it has reaped.
    const ticks = read(pid, 'stat').split(') ')[1]?.split(' ').slice(11, 15) ?? [];
    return sum(ticks, Number) * MICROSECONDS_A_TICK;
  });
}

/** Resident memory, with shared pages divided among those who share them, as PostgreSQL's processes do. */
export function memoryMiB(pids: readonly number[]): number {
  const [file, field] = pids.length > 1 ? ['smaps_rollup', /^Pss:\s*(\d+)/m] : ['status', /^VmRSS:\s*(\d+)/m];
  return sum(pids, (pid) => Number(field.exec(read(pid, file))?.[1] ?? 0) / 1024);
}

export function childrenOf(pid: number): number[] {
  return read(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
}

function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return ''; // The process has ended.
  }
}

function sum<T>(items: readonly T[], valueOf: (item: T) => number): number {
  return items.reduce((total, item) => total + valueOf(item), 0);
}
