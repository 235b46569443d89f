import type { Command } from 'commander';
import { examples, lazily } from '../command.ts';
import { withSourceOptions } from '../publishing/source-options.ts';

export default (program: Command): void => {
  withSourceOptions(program.command('apply'))
    .description('Submit a folder for review, as the whole desired state of one source')
    .option('-m, --message <text>', 'what the change is for (default: the subject of the last commit)')
    .option('--author <person>', 'who wrote it, and so cannot review it (default: the author of the last commit)')
    .option('--wait', 'exit only when the change is active (0), or is not going to be (1)')
    .option('--timeout <duration>', 'how long --wait waits', '1h')
    .addHelpText(
      'after',
      examples(
        'mcpbus apply ./bus --source sales',
        'mcpbus apply ./bus --source sales --values production.yaml --wait',
      ),
    )
    .action(lazily(() => import('../publishing/apply.ts'), 'apply'));
};
