import type { Command } from 'commander';
import { examples, lazily } from '../command.ts';

export default function declare(program: Command): void {
  program
    .command('migrate')
    .description('Give each service its own database role and schema, and bring the schemas up to date')
    .argument('<folder>', 'holds a PostgreSQL URL in a file named admin, and one in a file named after each service')
    .addHelpText('after', examples('mcpbus migrate /etc/mcpbus/database'))
    .action(lazily(() => import('../operate/migrate.ts'), 'migrate'));
}
