import { Argument, type Command } from 'commander';
import { examples, lazily } from '../command.ts';

export default (program: Command): void => {
  program
    .command('restore')
    .description('Give back what was revoked')
    .addArgument(new Argument('<kind>', 'what to restore').choices(['client', 'user', 'capability']))
    .argument('<name>', 'its name, as audit records give it')
    .option('--reason <text>', 'why, for the audit trail')
    .addHelpText('after', examples('mcpbus restore client support-agent'))
    .action(lazily(() => import('../access/revocation.ts'), 'restore'));
};
