import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { Bench } from '../harness/bench.ts';

const RUNS = 9;

/** Commands as a person types them, launcher included, beside Node doing nothing. */
export default async function cli(bench: Bench): Promise<void> {
  const cwd = fileURLToPath(new URL('.', import.meta.resolve('#package')));
  const commands = ['node --eval 0', 'bin/mcpbus --help', 'bin/mcpbus check examples/acme'];
  const seconds = commands.map((command) => {
    const [program, ...args] = command.split(' ') as [string, ...string[]];
    const runs = Array.from({ length: RUNS }, () => {
      const startedAt = performance.now();
      execFileSync(program, args, { cwd, stdio: 'pipe' });
      return (performance.now() - startedAt) / 1000;
    });
    return [command, (runs.toSorted((a, b) => a - b)[RUNS >> 1] as number).toFixed(2)];
  });
  bench.table(`Commands, median of ${RUNS} runs`, ['', 'seconds'], seconds);
}
