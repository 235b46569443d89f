import { Command } from 'commander';
import { whyNoNetwork } from '../cluster/network.ts';
import { type Plan, runTrial } from './trial.ts';

const program = new Command('npm run faults --')
  .description('Runs two replicas of each service under load and faults, and checks what the bus guarantees.')
  .option('--seed <text>', 'chooses the calls and the faults', '1')
  .option('--calls <count>', 'the fewest calls to make under faults', Number, 100_000)
  .option('--faults <count>', 'the fewest faults', Number, 200)
  .option('--minutes <count>', 'inflict no more faults after this long', Number, 60)
  .option('--short', 'no long outages, no offerings or orchestrator, and a quicker rolling restart')
  .option('--logs <file>', 'keep what the services and PostgreSQL logged')
  .option('--json', 'print the report as JSON')
  .parse();
const plan = program.opts<Plan & { json?: boolean }>();

const obstacle = whyNoNetwork();
if (obstacle) program.error(`Cannot run here: ${obstacle}.`);

// Told to stop, it inflicts no more faults, and still checks what has happened.
process.once('SIGTERM', () => (plan.minutes = 0));

const report = await runTrial(plan, (progress) => console.error(new Date().toISOString(), progress));
const { violations, ...figures } = report;
const faults = Object.values(report.faults).reduce((sum, count) => sum + count);
const isComplete = faults >= plan.faults && report.callsUnderFaults >= plan.calls;
if (plan.json) console.log(JSON.stringify(report));
else {
  console.log({ seed: plan.seed, ...figures });
  for (const [property, broken] of Object.entries(violations)) {
    console.log(broken.length === 0 ? `ok      ${property}` : `BROKEN  ${property} (${broken.length})`);
    for (const one of broken.slice(0, 10)) console.log(`          ${one}`);
  }
  if (!isComplete) console.log(`Time ran out after ${report.callsUnderFaults} calls and ${faults} faults.`);
}
process.exitCode = isComplete && Object.values(violations).flat().length === 0 ? 0 : 1;
