import type { Command } from 'commander';
import { asClient } from '../agent/as-client.ts';
import { examples, lazily } from '../command.ts';

export default function declare(program: Command): void {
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
