import type { Command } from 'commander';
import { examples, lazily } from '../command.ts';

export default (program: Command): void => {
  program
    .command('reopen')
    .description('Open the bus after its database was restored from a backup')
    .option('--confirm', 'confirm that everything that was revoked since the backup is revoked again')
    .option('--reason <text>', 'for the audit trail')
    .addHelpText('after', examples('mcpbus reopen', 'mcpbus reopen --confirm --reason "Checked against the SIEM."'))
    .action(lazily(() => import('../access/reopen.ts'), 'reopen'));
};
