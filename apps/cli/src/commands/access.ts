import type { Command } from 'commander';
import { collect, examples, integer, lazily } from '../command.ts';

const reports = () => import('../access/reports.ts');
const AT = 'as it was at this time: 2027-01-31, 2027-01-31T09:00Z, or 30d for that long ago';

export default (program: Command): void => {
  const access = program.command('access').description('See who can do what');
  access
    .command('who-can')
    .description('List the clients that can reach a capability, for whom, and within which limits')
    .argument('<capability>', 'a name, name@major or pattern')
    .option('--at <time>', AT)
    .addHelpText('after', examples('mcpbus access who-can erp.return.create --at 2026-12-01'))
    .action(lazily(reports, 'whoCan'));
  access
    .command('reach')
    .description('List all that a client can do at worst')
    .argument('<client>', 'the name of a Client, or anonymous')
    .option('--at <time>', AT)
    .addHelpText('after', examples('mcpbus access reach support-agent'))
    .action(lazily(reports, 'reach'));
  access
    .command('clients')
    .description('List the clients, each with its ceiling and the size of its tool list in tokens')
    .argument('[text]', 'only those whose name holds this text')
    .addHelpText('after', examples('mcpbus access clients sales'))
    .action(lazily(reports, 'clients'));
  access
    .command('revoked')
    .description('List what is revoked')
    .addHelpText('after', examples('mcpbus access revoked'))
    .action(lazily(() => import('../access/revocation.ts'), 'listRevoked'));
  access
    .command('try')
    .description('Show what would be decided, without dispatching or charging anything')
    .argument('<client>', 'the name of a Client, or anonymous')
    .argument('<tool>', 'the tool’s name on the wire')
    .argument('[arguments]', 'a JSON object', '{}')
    .option('--facts <json>', 'what each fact would read, as a JSON object')
    .option('--user <name>', 'the user for whom the client acts')
    .option('--user-group <name>', 'a group of that user; may be repeated', collect)
    .option('--scope <scope>', 'a scope of the token; may be repeated', collect)
    .option('--sender-constrained', 'the token is bound to its holder')
    .addHelpText('after', examples(`mcpbus access try support-agent find_order '{"order_id":"1001"}'`))
    .action(lazily(() => import('../access/decisions.ts'), 'tryCall'));
  access
    .command('replay')
    .description('Decide recorded calls again, each from its own revision, facts and time. Exits 1 if any differs')
    .option('--decision <id>', 'only this decision')
    .option('--client <name>', 'only this client’s calls')
    .option('--capability <name>', 'only calls of this capability')
    .option('--limit <count>', 'how many of the latest calls', integer(1), 1000)
    .addHelpText('after', examples('mcpbus access replay --client support-agent'))
    .action(lazily(() => import('../access/decisions.ts'), 'replay'));
};
