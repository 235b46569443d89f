import type { Command } from 'commander';
import { examples, integer, lazily } from '../command.ts';

export default function declare(program: Command): void {
  program
    .command('demo')
    .description('Send the example company some traffic, to see the console alive')
    .option('--seconds <n>', 'how long the everyday calls go on', integer(0, 86_400), 180)
    .addHelpText('after', examples('mcpbus demo', 'mcpbus demo --seconds 20'))
    .action(lazily(() => import('../demo/demo.ts'), 'demo'));
}
