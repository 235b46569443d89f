import { orchestrator } from './backends/orchestrator.ts';
import type { Catalog } from './catalog.ts';
import type { Agent } from './kinds/agent.ts';
import type { Capability } from './kinds/capability.ts';
import type { Journey } from './kinds/journey.ts';

/** What a capability of an `orchestrator` backend does, and to which Journey or Agent. */
export interface Entrance {
  readonly operation: 'start' | 'signal' | 'read' | 'chat';
  readonly kind: 'Journey' | 'Agent';
  readonly name: string;
}

export function entranceOf(catalog: Catalog, capability: Capability): Entrance | undefined {
  if (catalog.backendOf(capability)?.type !== 'orchestrator') return undefined;
  const [entry] = Object.entries(orchestrator.call.safeParse(capability.call).data ?? {});
  if (!entry) return undefined;
  const [operation, name] = entry as [Entrance['operation'], string];
  return { operation, name, kind: operation === 'chat' ? 'Agent' : 'Journey' };
}

/** The agents that can come to work for a journey or an agent, through any number of handoffs. */
export function agentsOf(catalog: Catalog, document: Journey | Agent): Agent[] {
  const names = new Set(document.kind === 'Agent' ? [document.name] : document.actions.flatMap((a) => a.agent ?? []));
  for (const name of names) for (const next of catalog.get('Agent', name)?.handoffs.agents ?? []) names.add(next);
  return [...names].flatMap((name) => catalog.get('Agent', name) ?? []);
}

/** Every major of all that a journey or an agent can call. Journeys do not start journeys, so this leads to none. */
export function capabilitiesUsedBy(catalog: Catalog, document: Journey | Agent): Capability[] {
  const own = document.kind === 'Journey' ? [...Object.values(document.reads), ...document.actions] : [];
  const names = [
    ...own.flatMap(({ capability }) => capability ?? []),
    ...agentsOf(catalog, document).flatMap(({ tools, channels }) => [
      ...tools,
      ...Object.values(channels).map(({ capability }) => capability),
    ]),
  ];
  return [...new Set(names)].flatMap((name) => catalog.majors(name)).filter((used) => !entranceOf(catalog, used));
}

/** The journey or agent that calling a capability sets to work. */
export function drivenBy(catalog: Catalog, capability: Capability): Journey | Agent | undefined {
  const entrance = entranceOf(catalog, capability);
  return entrance && entrance.operation !== 'read' ? catalog.get(entrance.kind, entrance.name) : undefined;
}
