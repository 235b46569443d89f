import type { EventEmitter } from 'node:events';
import { readdir } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { Command } from 'commander';
import { collect, examples } from './command.ts';

const { description, version } = createRequire(import.meta.url)('#package') as Record<string, string>;

/** The headings of `--help`, each with its files of `commands/`. Any other file comes last, under "More". */
const GROUPS: Record<string, string[]> = {
  'Try it on this machine': ['dev', 'tools', 'call', 'token', 'demo'],
  'Write documents': ['init', 'import', 'check', 'test', 'schema'],
  Publish: ['plan', 'apply', 'changes', 'rollback', 'catalog'],
  'Decide and act': ['approvals', 'calls', 'revoke', 'restore', 'journeys'],
  Investigate: ['audit', 'explain', 'access', 'report', 'review'],
  'Sign in': ['login', 'connect'],
  'Run a deployment': ['migrate', 'doctor', 'reopen'],
};

/** The command line, with one command (or family of commands) for each file in `commands/`. */
export async function createProgram(): Promise<Command> {
  const program = new Command('mcpbus')
    .description(description!)
    .version(version!)
    .option('--json', 'print one JSON object a line')
    .option('--as <name>', 'on a dev stack, act as this operator')
    .option('--group <group>', 'on a dev stack, a group of that operator or user (repeatable)', collect)
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (command) => command.name(),
      subcommandDescription: (command) => command.description().split('. ')[0]!,
    })
    .showHelpAfterError('(add --help for usage and examples)')
    .addHelpText('after', examples('mcpbus init bus', 'mcpbus dev bus', 'mcpbus audit query --help'))
    .exitOverride();

  const files = await readdir(new URL('commands/', import.meta.url));
  const names = files.filter((file) => file.endsWith('.js')).map((file) => basename(file, '.js'));
  const ordered = [...new Set([...Object.values(GROUPS).flat(), ...names])].filter((name) => names.includes(name));
  const modules = await Promise.all(ordered.map((name) => import(`./commands/${name}.js`)));
  ordered.forEach((name, at) => modules[at].default(program.commandsGroup(`${groupOf(name)}:`)));
  program.commands.forEach(borrowExamples);
  return program.commandsGroup('More:').helpCommand('help [command]', 'Show the options and examples of a command');
}

function groupOf(name: string): string {
  return Object.keys(GROUPS).find((heading) => GROUPS[heading]!.includes(name)) ?? 'More';
}

/** A family of commands with no example of its own shows the first of each member. */
function borrowExamples(family: Command): void {
  if (examplesOf(family).length > 0) return;
  family.addHelpText('after', () => examples(...family.commands.flatMap((member) => examplesOf(member).slice(0, 1))));
}

/** Commander keeps added help text only as the listener of an event. */
export function examplesOf(command: Command): string[] {
  let text = '';
  (command as Command & EventEmitter).emit('afterHelp', { command, write: (part: string) => (text += part) });
  return text.match(/(?<=^ {2}).*mcpbus .*/gm) ?? [];
}
