import { readdir } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { collect, examples } from './command.ts';

const { description, version } = createRequire(import.meta.url)('#package') as Record<string, string>;

/** The command line, with one command (or family of commands) for each file in `commands/`. */
export async function createProgram(): Promise<Command> {
  const program = new Command('mcpbus')
    .description(description!)
    .version(version!)
    .option('--json', 'print one JSON object a line')
    .option('--as <name>', 'on a dev stack, act as this operator')
    .option('--group <group>', 'on a dev stack, a group of that operator or user (repeatable)', collect)
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('(add --help for usage and examples)')
    .addHelpText('after', examples('mcpbus dev examples/acme', 'mcpbus tools support-agent'))
    .exitOverride();

  const folder = new URL('commands/', import.meta.url);
  const files = (await readdir(folder)).filter((file) => file.endsWith('.js')).sort();
  const modules = await Promise.all(files.map((file) => import(new URL(file, folder).href)));
  for (const { default: declare } of modules) declare(program);
  return program;
}
