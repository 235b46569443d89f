import type { Command } from 'commander';
import { collect, examples, lazily } from '../command.ts';

export default function declare(program: Command): void {
  asClient(program.command('tools'))
    .description('List the tools that a client sees on the dev stack')
    .addHelpText(
      'after',
      examples('mcpbus tools support-agent', 'mcpbus tools support-agent --user ana --group support'),
    )
    .action(lazily(() => import('../agent/tools.ts'), 'listTools'));

  asClient(program.command('call'))
    .description('Call a tool on the dev stack, as an agent would')
    .argument('<tool>', 'its name in the list')
    .argument('[arguments...]', 'name=value pairs, or one JSON object')
    .option('--key <key>', 'an idempotency key')
    .addHelpText(
      'after',
      examples(
        'mcpbus call support-agent find_order order_id=1001',
        `mcpbus call sales-agent create_quote '{"customer_id": "C-100", "amount": 900}'`,
      ),
    )
    .action(lazily(() => import('../agent/call.ts'), 'callTool'));
}

function asClient(command: Command): Command {
  return command
    .argument('<client>', 'the client id')
    .option('--user <name>', 'the user that the client acts for; give their groups with --group')
    .option('--scope <scope>', 'a scope that the token carries (repeatable)', collect)
    .option('--dpop', 'bind the token to a key and prove it, as an R4 tool demands');
}
