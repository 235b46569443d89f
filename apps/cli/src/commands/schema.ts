import type { Command } from 'commander';
import { examples, lazily } from '../command.ts';

export default (program: Command): void => {
  program
    .command('schema')
    .description('Print the JSON Schema of documents, from which editors complete and check them')
    .addHelpText('after', examples('mcpbus schema > mcpbus.schema.json'))
    .action(lazily(() => import('../documents/schema.ts'), 'runSchema'));
};
