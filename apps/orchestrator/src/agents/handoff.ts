import { z } from 'zod';
import type { Agent } from '#documents';
import type { JsonObject } from '#json';
import type { ModelRequest } from './models.ts';

/** No capability's name can begin with `bus_`. */
export const HANDOFF = 'bus_handoff';

const handoffSchema = z.object({ to: z.string(), summary: z.string().min(1).max(2000) });

/** All that passes in a handoff: not the conversation, and no token, which no model ever sees. */
export type Handoff = z.output<typeof handoffSchema>;

export function handoffTools({ handoffs }: Agent, agents: readonly Agent[]): ModelRequest['tools'] {
  const targets = [...handoffs.agents, ...handoffs.teams];
  if (targets.length === 0) return [];
  const about = agents.filter(({ name, description }) => description && handoffs.agents.includes(name));
  const description = [
    'Passes the task to another agent or to a team of people, and ends your part. They see only your summary.',
    ...about.map((agent) => `${agent.name}: ${agent.description}`),
  ].join('\n');
  const input = z.toJSONSchema(handoffSchema.extend({ to: z.enum(targets) })) as JsonObject;
  return [{ wireName: HANDOFF, description, input }];
}

export function handoffIn({ handoffs }: Agent, args: unknown): Handoff | undefined {
  const handoff = handoffSchema.safeParse(args).data;
  return handoff && [...handoffs.agents, ...handoffs.teams].includes(handoff.to) ? handoff : undefined;
}
