import type { Command } from 'commander';
import { examples, lazily } from '../command.ts';

export default (program: Command): void => {
  program
    .command('rollback')
    .description('Restore the previous approved documents of a source at once, to be reviewed afterwards')
    .argument('<source>', 'the source')
    .requiredOption('--reason <text>', 'why it cannot wait for a review')
    .addHelpText('after', examples('mcpbus rollback sales --reason "Quotes fail since the last change."'))
    .action(lazily(() => import('../publishing/changes.ts'), 'rollback'));
};
