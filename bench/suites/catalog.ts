import type { Bench } from '../harness/bench.ts';
import { echoDocuments, entitle, startBus, throughBus } from '../harness/bus.ts';
import { toolCall } from '../harness/mcp.ts';

const [CAPABILITIES, CLIENTS, POLICIES] = [50_000, 10_000, 1000];
const GROUP_SIZE = CAPABILITIES / POLICIES;

/** The same read in a small catalog and in the largest. */
export default async function catalog(bench: Bench): Promise<void> {
  const backend = await bench.serve('echo');
  const [echo, read] = echoDocuments(backend.url) as [object, object];
  const groups = Array.from({ length: POLICIES }, (_, group) => `g${group}`);
  const large = [
    ...groups.flatMap((group) => groupDocuments(group, read)).toSpliced(1, 1), // One fewer, for `echo`.
    ...Array.from({ length: CLIENTS - 1 }, (_, index) => ({
      kind: 'Client',
      name: `c${index}`,
      entitlements: [groups[index % POLICIES]],
    })),
  ];
  const start = async (name: string, documents: object[], patterns: string[]) => {
    const stack = await startBus(bench, {
      documents: [echo, read, ...documents, ...entitle('bench.echo', ...patterns)],
    });
    return throughBus(name, stack, toolCall('echo'));
  };
  await bench.compare('Reads by size of catalog', [
    await start('1 capability', [], []),
    await start('50,000 capabilities, 10,000 clients, 1,000 policies', large, ['g1.*']),
  ]);
}

function groupDocuments(group: string, read: object): object[] {
  const client = `c${group.slice(1)}`;
  return [
    ...Array.from({ length: GROUP_SIZE }, (_, index) => ({ ...read, name: `${group}.t${index}`, alias: undefined })),
    { kind: 'Entitlement', name: group, capabilities: [`${group}.*`] },
    {
      kind: 'Policy',
      name: group,
      capabilities: [`${group}.*`],
      rules: [{ deny: `args.message == '${group}'`, message: 'Not that one.' }],
      tests: [{ client, capability: `${group}.t0`, args: { message: group }, expect: 'deny' }],
    },
  ];
}
