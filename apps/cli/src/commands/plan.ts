import type { Command } from 'commander';
import { examples, lazily } from '../command.ts';
import { withSourceOptions } from '../publishing/source-options.ts';

export default (program: Command): void => {
  withSourceOptions(program.command('plan'))
    .description('Show what applying a folder would change, who would gain or lose what, and which calls would break')
    .addHelpText('after', examples('mcpbus plan ./bus --source sales --values production.yaml'))
    .action(lazily(() => import('../publishing/apply.ts'), 'plan'));
};
