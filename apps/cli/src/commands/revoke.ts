import { Argument, type Command } from 'commander';
import { examples, lazily } from '../command.ts';

export default (program: Command): void => {
  program
    .command('revoke')
    .description('Take access away at once, with no review. Exits 0 once every PDP replica has confirmed')
    .addArgument(new Argument('<kind>', 'what to revoke').choices(['client', 'user', 'capability']))
    .argument('<name>', 'its name, as audit records give it')
    .option('--reason <text>', 'why, for the audit trail')
    .addHelpText(
      'after',
      examples(
        'mcpbus revoke client support-agent --reason "Its key has leaked"',
        'mcpbus revoke capability erp.return.create',
      ),
    )
    .action(lazily(() => import('../access/revocation.ts'), 'revoke'));
};
