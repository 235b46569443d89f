import type { Command } from 'commander';
import { collect, examples, lazily } from '../command.ts';

export default (program: Command): void => {
  program
    .command('token')
    .description('Print a token from the dev identity provider, good for a day')
    .argument('<client>', 'the client id')
    .option('--user <name>', 'the user that the client acts for; give their groups with --group')
    .option('--scope <scope>', 'a scope that the token carries (repeatable)', collect)
    .addHelpText(
      'after',
      examples('mcpbus token support-agent', 'mcpbus token support-agent --user ana --group support'),
    )
    .action(lazily(() => import('../identity/token.ts'), 'printToken'));
};
