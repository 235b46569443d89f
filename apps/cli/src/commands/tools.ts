import type { Command } from 'commander';
import { asClient } from '../agent/as-client.ts';
import { examples, lazily } from '../command.ts';

export default function declare(program: Command): void {
  asClient(program.command('tools'))
    .description('List the tools that a client sees on the dev stack')
    .addHelpText(
      'after',
      examples('mcpbus tools support-agent', 'mcpbus tools support-agent --user ana --group support'),
    )
    .action(lazily(() => import('../agent/tools.ts'), 'listTools'));
}
