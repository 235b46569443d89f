import { Argument, type Command } from 'commander';
import { examples, integer, lazily } from '../command.ts';

const actions = () => import('../reports/activity.ts');

function report(parent: Command, name: string, description: string, usualPeriod: string): Command {
  return parent
    .command(name)
    .description(description)
    .option('--since <time>', `from this time, or this long ago (default: ${usualPeriod})`)
    .option('--csv', 'as CSV that is safe to open in a spreadsheet');
}

export default (program: Command): void => {
  const reports = program.command('report').description('See usage, cost, traffic and anomalies');

  report(reports, 'usage', 'Sum calls and cost, by whole days in UTC', '30d')
    .option('--until <time>', 'before this time')
    .option('--by <names>', 'any of client, user, domain, capability, entitlement and day', 'client')
    .option('--client <name>', 'calls of this client')
    .option('--user <name>', 'calls made for this user')
    .option('--domain <name>', 'calls into this domain')
    .option('--capability <name>', 'calls of this capability')
    .addHelpText('after', examples('mcpbus report usage --by domain,client --since 7d'))
    .action(lazily(actions, 'usage'));

  report(reports, 'traffic', 'Show calls, refusals, errors and latency: of each, or of one over time', '1h')
    .addArgument(new Argument('[scope]', 'whose').choices(['backend', 'client']).default('backend'))
    .argument('[name]', 'show this one over time')
    .option('--until <time>', 'before this time')
    .option('--step <minutes>', 'the length of each step (default: what gives about 60)', integer(1, 1e6))
    .addHelpText('after', examples('mcpbus report traffic client', 'mcpbus report traffic backend erp --since 24h'))
    .action(lazily(actions, 'traffic'));

  report(reports, 'anomalies', 'List unusual activity, newest first', '7d')
    .option('--client <name>', 'of this client')
    .addHelpText('after', examples('mcpbus report anomalies'))
    .action(lazily(actions, 'anomalies'));
};
