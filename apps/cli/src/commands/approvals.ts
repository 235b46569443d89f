import { type Command, Option } from 'commander';
import { examples, lazily } from '../command.ts';

const STATUSES = ['pending', 'approved', 'rejected', 'used', 'expired', 'void'];
const ID = '01960f2e-7c1a-7b3e-9d55-3f8a2c6b1e04';

export default (program: Command): void => {
  const approvals = program.command('approvals').description('Decide calls that wait for a person');
  const actions = () => import('../writes/approvals.ts');

  approvals
    .command('list')
    .description('Show the requests of your domains, newest first')
    .addOption(new Option('--status <status>', 'those with this status').choices(STATUSES).default('pending'))
    .option('--all', 'those with any status')
    .option('--client <name>', 'those of this client')
    .addHelpText('after', examples('mcpbus approvals list'))
    .action(lazily(actions, 'list'));

  approvals
    .command('show')
    .description('Show who asks, the exact arguments, the facts, the rule and any identical call')
    .argument('<id>', 'the approval id')
    .addHelpText('after', examples(`mcpbus approvals show ${ID}`))
    .action(lazily(actions, 'show'));

  approvals
    .command('approve')
    .description('Let the call run, once')
    .argument('<id>', 'the approval id')
    .option('--reason <text>', 'for the record')
    .addHelpText('after', examples(`mcpbus approvals approve ${ID} --as lena --group finance-leads`))
    .action(lazily(actions, 'approve'));

  approvals
    .command('reject')
    .description('Refuse the call, or take back an approval that is not yet used')
    .argument('<id>', 'the approval id')
    .option('--reason <text>', 'what the caller is told')
    .addHelpText('after', examples(`mcpbus approvals reject ${ID} --reason "This invoice is disputed."`))
    .action(lazily(actions, 'reject'));
};
