import type { Command } from 'commander';
import { examples, lazily } from '../command.ts';

export default (program: Command): void => {
  program
    .command('explain')
    .description('Say which entitlement, rule, fact and budget decided a call')
    .argument('<decision>', 'the id in the result’s _meta["mcpbus/decision"], or in the audit trail')
    .addHelpText('after', examples('mcpbus explain 019b88a2-7c1e-7d40-9a55-3f1c0e6b2d17'))
    .action(lazily(() => import('../access/decisions.ts'), 'explain'));
};
