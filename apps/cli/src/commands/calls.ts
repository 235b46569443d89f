import { type Command, Option } from 'commander';
import { examples, lazily } from '../command.ts';

export default (program: Command): void => {
  const calls = program.command('calls').description('Settle writes that were sent and got no answer');
  const actions = () => import('../writes/calls.ts');

  calls
    .command('list')
    .description('Show the writes whose outcome is unknown, newest first')
    .addHelpText('after', examples('mcpbus calls list'))
    .action(lazily(actions, 'list'));

  calls
    .command('resolve')
    .description('Say what you found in the backend')
    .argument('<decision>', 'the decision id of the call')
    .addOption(new Option('--done', 'it took effect: a retry is told so').conflicts('notDone'))
    .option('--not-done', 'it had no effect: release its approval and budgets, and let a retry run')
    .option('--reason <text>', 'for the record')
    .addHelpText('after', examples('mcpbus calls resolve 01960f2e-7c1a-7b3e-9d55-3f8a2c6b1e04 --not-done'))
    .action(lazily(actions, 'resolve'));
};
