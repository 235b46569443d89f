import type { Command } from 'commander';
import { examples, lazily } from '../command.ts';

export default (program: Command): void => {
  program
    .command('init')
    .description('Start a folder of documents, which editors complete and check')
    .argument('[dir]', 'the folder', '.')
    .option('--domain <name>', 'the domain that the team publishes in', 'example')
    .option('--owner <address>', 'who answers for the backend', 'team@example.com')
    .addHelpText('after', examples('mcpbus init ./bus --domain sales --owner sales-platform@example.com'))
    .action(lazily(() => import('../publishing/init.ts'), 'init'));
};
