import type { Command } from 'commander';
import { examples, lazily } from '../command.ts';

export default function declare(program: Command): void {
  program
    .command('doctor')
    .summary('Check a deployment, and say what to fix')
    .description(
      'Check a deployment, and say what to fix. As an operator: its services, issuers, clocks and backends. In the ' +
        "container of a service, where it needs no sign-in: that service's certificate, database and issuers.",
    )
    .addHelpText('after', examples('mcpbus doctor', 'kubectl exec deploy/mcpbus-ledger -- mcpbus doctor'))
    .action(lazily(() => import('../operate/doctor/doctor.ts'), 'doctor'));
}
