import { type Command, Option } from 'commander';
import { examples, integer, lazily } from '../command.ts';

const load = () => import('../publishing/changes.ts');
const STATUSES = ['pending', 'approved', 'active', 'rejected', 'superseded', 'refused'];

export default (program: Command): void => {
  const changes = program
    .command('changes')
    .description('Review the changes that teams have submitted')
    .addHelpText('after', examples('mcpbus changes list --awaiting'));
  changes
    .command('list')
    .description('List changes, newest first')
    .option('--source <name>', 'only those of this source')
    .addOption(new Option('--status <status>', 'only those with this status').choices(STATUSES))
    .option('--awaiting', 'only those that need a review, rollbacks included')
    .option('--limit <count>', 'the most to list', integer(1, 1000), 50)
    .addHelpText('after', examples('mcpbus changes list --awaiting'))
    .action(lazily(load, 'list'));
  changes
    .command('show')
    .description('Show a change: its documents, gate reports, access gained and lost, and replay')
    .argument('<id>', 'the change')
    .addHelpText('after', examples('mcpbus changes show c-3f9a1c07be'))
    .action(lazily(load, 'show'));
  changes
    .command('approve')
    .description('Approve a change for the domains that you review; the last approval activates it')
    .argument('<id>', 'the change')
    .option('--comment <text>', 'a remark for the record')
    .option('--basis <digest>', 'approve only if it is still what `changes show` printed with this digest')
    .addHelpText('after', examples('mcpbus changes approve c-3f9a1c07be'))
    .action(lazily(load, 'approve'));
  changes
    .command('reject')
    .description('Reject a change, or withdraw your own')
    .argument('<id>', 'the change')
    .option('--comment <text>', 'why, for its author')
    .addHelpText('after', examples('mcpbus changes reject c-3f9a1c07be --comment "Refunds need an approval rule."'))
    .action(lazily(load, 'reject'));
};
