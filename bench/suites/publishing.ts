import { toYaml } from '#importers';
import type { JsonObject } from '#json';
import { eventually } from '../../test/support/eventually.ts';
import { Publisher } from '../../test/support/publishing.ts';
import { temporaryFolder } from '../../test/support/temporary-folder.ts';
import type { Bench } from '../harness/bench.ts';
import { echoDocuments, startBus } from '../harness/bus.ts';

const [TEAMS, PER_TEAM] = [200, 50];

/** How long `check` takes, and a one-document change, with 10,000 capabilities and 10,000 clients. */
export default async function publishing(bench: Bench): Promise<void> {
  const backend = await bench.serve('echo');
  const [echo, read] = echoDocuments(backend.url) as [JsonObject, JsonObject];
  const teams = Array.from({ length: TEAMS }, (_, team) => teamDocuments(`t${team}`, read));
  const files = Object.fromEntries([[echo], ...teams].map((documents, index) => [`${index}.yaml`, toYaml(documents)]));
  const dir = temporaryFolder(files);
  const stack = await startBus(bench, { documents: [] });
  const bus = new Publisher(stack);
  const agent = stack.agent('t0-c0');
  const [first, ...others] = teams.flat();
  const withWording = (description: string): JsonObject[] => [echo, { ...first, description }, ...others];
  const isLive = (description: string): Promise<boolean> =>
    eventually(async () => (await agent.request('tools/list')).text.includes(description));
  await bus.publish('company', withWording('The first wording.'));
  await isLive('The first wording.');

  const times = new Map<string, number[]>();
  const timed = async <Result>(step: string, work: () => Promise<Result>): Promise<Result> => {
    const start = performance.now();
    const result = await work();
    times.set(step, [...(times.get(step) ?? []), (performance.now() - start) / 1000]);
    return result;
  };
  const approveAndSee = async (id: string, description: string): Promise<void> => {
    await bus.as('bob').approve({ id });
    await isLive(description);
  };
  for (let round = 0; round < bench.pace.rounds; round++) {
    const { status, stderr } = await timed('mcpbus check', () => stack.cli('check', dir));
    if (status !== 0) throw new Error(`check failed: ${stderr}`);

    const [plain, moved] = [`Wording ${round}.`, `Wording ${round}, again.`];
    const change = await timed('Submit the source with one document changed', () =>
      bus.submit('company', withWording(plain)),
    );
    await timed('From approval to a client’s list', () => approveAndSee(change.id, plain));

    const { id } = await bus.submit('company', withWording(moved));
    await bus.publish('other', [{ kind: 'Client', name: `other-${round}`, entitlements: ['t1'] }]);
    await timed('The same, after another source has changed', () => approveAndSee(id, moved));
  }
  bench.table(
    'Publishing, with 10,000 capabilities, 10,000 clients and 200 policies',
    ['', 'median s', 'slowest s'],
    [...times].map(([step, seconds]) => {
      const sorted = seconds.toSorted((a, b) => a - b);
      return [step, sorted[Math.floor(sorted.length / 2)]!.toFixed(2), sorted.at(-1)!.toFixed(2)];
    }),
  );
}

/** Every capability has a schema of its own, so that none is checked for free. */
function teamDocuments(team: string, read: JsonObject): JsonObject[] {
  const each = (make: (index: number) => JsonObject): JsonObject[] =>
    Array.from({ length: PER_TEAM }, (_, index) => make(index));
  const { alias: _alias, ...common } = read;
  return [
    ...each((index) => ({
      ...common,
      name: `${team}.r${index}`,
      input: {
        type: 'object',
        properties: { message: { type: 'string', description: `For ${team}.r${index}.`, maxLength: 100 + index } },
        required: ['message'],
      },
    })),
    ...each((index) => ({ kind: 'Client', name: `${team}-c${index}`, entitlements: [team] })),
    { kind: 'Entitlement', name: team, capabilities: [`${team}.*`] },
    {
      kind: 'Policy',
      name: team,
      capabilities: [`${team}.*`],
      rules: [{ deny: `args.message == '${team}'`, message: 'Not that one.' }],
      tests: [{ client: `${team}-c0`, capability: `${team}.r0`, args: { message: team }, expect: 'deny' }],
    },
  ];
}
