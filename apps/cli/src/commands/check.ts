import type { Command } from 'commander';
import { examples, lazily } from '../command.ts';

export default (program: Command): void => {
  program
    .command('check')
    .description('Validate documents and run policy tests, with no server')
    .argument('<dir>', 'a folder of documents, in any layout')
    .option('--values <file>', 'values for ${name} in documents, over those in DIR/values.yaml')
    .option('--against <file>', 'the documents of other sources, from `mcpbus catalog export`')
    .option('--github', 'print findings as GitHub Actions annotations')
    .addHelpText('after', examples('mcpbus check examples/acme', 'mcpbus check . --values production.yaml --github'))
    .action(lazily(() => import('../documents/check.ts'), 'runCheck'));
};
