import { Catalog, isWrite, keyOf, type Backend, type Capability } from '#documents';
import { checkFolder, formatFindings } from '#gates';
import { UsageError, type GlobalOptions } from '../command.ts';
import { Project } from '../dev/project.ts';
import { print, printable, printJson } from '../output.ts';
import type { Verdict } from './case.ts';
import { runChoice, type Model } from './choice.ts';
import { runContract } from './contract.ts';
import { prepareRig, type Rig } from './rig.ts';

interface TestOptions extends GlobalOptions {
  domain?: string[];
  writes?: boolean;
  values?: string;
  modelUrl?: string;
  model?: string;
}

interface Result extends Verdict {
  capability: string;
  case: string;
  type: 'contract' | 'choice';
}

const skipped = (reason: string): Verdict => ({ status: 'skipped', reason });

export async function runTest(dir: string, options: TestOptions): Promise<void> {
  const model = modelOf(options);
  const project = new Project(dir);
  await using cleanup = new AsyncDisposableStack();
  const rig = await prepareRig(project, Boolean(project.dev.systems) && !options.values, cleanup);
  const { passed, findings, documents } = await checkFolder(dir, { valuesFile: options.values, values: rig.values });
  if (!passed) throw new Error(`The documents do not pass check.\n${formatFindings(findings)}`);

  const catalog = new Catalog(documents);
  const domains = Map.groupBy(catalog.all('Capability').values(), (capability) => catalog.domainOf(capability)!);
  const unknown = options.domain?.find((domain) => !domains.has(domain));
  if (unknown) throw new UsageError(`${dir} has no capability in the domain ${unknown}.`);

  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const domain of new Set(options.domain ?? domains.keys())) {
    for await (const result of runDomain(domain, domains.get(domain)!, {
      rig,
      catalog,
      model,
      writes: options.writes,
    })) {
      counts[result.status]++;
      if (options.json) printJson(result);
      else
        print(
          printable(
            `${result.status.padEnd(8)} ${result.capability}  ${result.case}${result.reason ? `: ${result.reason}` : ''}`,
          ),
        );
    }
  }
  if (!options.json) print(`${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped.`);
  if (counts.passed + counts.failed === 0) throw new Error('No case was run. Give capabilities "examples".');
  if (counts.failed > 0) process.exitCode = 1;
}

function modelOf({ modelUrl: url, model: name }: TestOptions): Model | undefined {
  if (url && name) return { url, name, key: process.env.MCPBUS_MODEL_KEY };
  if (url ?? name) throw new UsageError('--model-url and --model go together.');
  return undefined;
}

/** Cases run one at a time, in the order that they are written, so that one may read what another wrote. */
async function* runDomain(
  domain: string,
  capabilities: Capability[],
  { rig, catalog, model, writes }: { rig: Rig; catalog: Catalog; model?: Model; writes?: boolean },
): AsyncGenerator<Result> {
  const tested = capabilities.filter(({ examples }) => examples.length > 0);
  if (tested.length === 0) return;
  const fabric = await rig.openFabric(domain, catalog);
  for (const capability of tested) {
    const obstacle = obstacleTo(capability, catalog.backendOf(capability)!, writes);
    // An agent sees one major of each name.
    const offered = capabilities.filter(
      (other) =>
        other.type === 'tool' &&
        other === (other.name === capability.name ? capability : catalog.capability(other.name)),
    );
    for (const [index, example] of capability.examples.entries()) {
      const [name, { task }] = [example.name ?? `example ${index + 1}`, example];
      const verdict = obstacle ? skipped(obstacle) : await runContract(fabric, capability, example);
      yield { capability: keyOf(capability), case: name, type: 'contract', ...verdict };
      if (!task || capability.type !== 'tool') continue;
      const choice = model ? await runChoice(model, task, capability, offered) : skipped('no model is configured');
      yield { capability: keyOf(capability), case: `"${task}"`, type: 'choice', ...choice };
    }
  }
}

function obstacleTo(capability: Capability, { auth }: Backend, writes = false): string | undefined {
  if (auth?.type === 'exchange' || auth?.type === 'per-user') return "its backend needs a user's own token";
  return isWrite(capability) && !writes ? `it is ${capability.risk}, and needs --writes` : undefined;
}
