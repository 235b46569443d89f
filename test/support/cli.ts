import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';

export const root = dirname(createRequire(import.meta.url).resolve('#package'));
export const cliMain = join(root, 'dist/apps/cli/src/main.js');

export interface CliResult {
  status: number | null;
  stdout: string;
  stderr: string;
  /** The lines of `--json` output. */
  readonly json: any[];
}

/** The environment of a process under test: no setting of the person who runs the tests leaks into it. */
export function testEnvironment(env: Record<string, string | undefined> = {}): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(MCPBUS_|DATABASE_URL$)/.test(name));
  return { ...Object.fromEntries(inherited), NODE_COMPILE_CACHE: join(root, 'dist/.compile-cache'), ...env };
}

/** Runs the built command line. */
export async function runCli(
  args: string[],
  { env, cwd, input }: { env?: Record<string, string | undefined>; cwd?: string; input?: string } = {},
): Promise<CliResult> {
  const child = spawn(process.execPath, [cliMain, ...args], { cwd, env: testEnvironment(env) });
  child.stdin.end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  const lines = stdout.split('\n').filter(Boolean);
  return Object.defineProperty({ status, stdout, stderr } as CliResult, 'json', {
    get: () => lines.map((line) => JSON.parse(line)),
  });
}
