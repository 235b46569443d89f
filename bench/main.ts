import { readdirSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { Argument, Command } from 'commander';
import { Bench, type Suite } from './harness/bench.ts';

const folder = new URL('suites/', import.meta.url);
const suites = readdirSync(folder).flatMap((file) => /^([\w-]+)\.js$/.exec(file)?.[1] ?? []);

const program = new Command('npm run bench --')
  .description('Measures the bus, one process a service and every check on, beside other ways to make the same call.')
  .addArgument(new Argument('[suites...]', 'what to measure').choices([...suites, 'all']).default(['calls']))
  .option('--warm-up <seconds>', 'load on each target before its first round', Number, 15)
  .option('--seconds <seconds>', 'length of a round', Number, 5)
  .option('--rounds <count>', 'alternating rounds, of which the median is shown', Number, 3)
  .parse();

const [chosen] = program.processedArgs as [string[]];
const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${availableParallelism()} cores (${cpus()[0]?.model}), ${memory}, Node ${process.version}`);

for (const name of chosen.includes('all') ? suites.filter((suite) => suite !== 'soak') : chosen) {
  const { default: suite } = (await import(new URL(`${name}.js`, folder).href)) as { default: Suite };
  await using bench = new Bench(program.opts());
  await suite(bench);
}
