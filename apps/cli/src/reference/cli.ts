import type { Command } from 'commander';
import { createProgram } from '../program.ts';

export async function cliPage(): Promise<string[]> {
  const program = await createProgram();
  return [
    '# Command line',
    'Commands exit with 0, with 1 when refused or failed, and with 2 on wrong usage. They find a dev stack through ' +
      '`MCPBUS_DATA` (default `.mcpbus`), and a deployment through `MCPBUS_URL` and `mcpbus login`.',
    helpOf(program),
    ...program.commands.flatMap((command) => [`## ${command.name()}`, ...family(command).map(helpOf)]),
  ];
}

const family = (command: Command): Command[] => [command, ...command.commands.flatMap(family)];

function helpOf(command: Command): string {
  let text = '';
  command
    .configureHelp({ ...command.configureHelp(), showGlobalOptions: false, helpWidth: 110 })
    .configureOutput({ writeOut: (part) => (text += part) });
  command.outputHelp();
  return `\`\`\`text\n${text.trim()}\n\`\`\``;
}
