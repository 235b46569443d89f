import { z } from 'zod';
import { duration, listOf, name, text } from '../fields.ts';
import { plannedCall } from './journey.ts';

export const agentSchema = z.strictObject({
  kind: z.literal('Agent').describe('A model with instructions and tools, run by the orchestrator.'),
  name: name.describe('What journeys, capabilities and records call it.'),
  owner: text.optional().describe('Who answers for it.'),
  description: text.optional().describe('What it is for. Agents that can hand off to it are told.'),
  client: name.describe('The Client that it runs as. Every domain which that client reaches reviews the agent.'),
  model: name.describe('A model in `orchestrator.models`.'),
  instructions: text.describe('The system prompt.'),
  tools: listOf(name).default([]).describe('Tools by canonical name. The model gets those that are offered.'),
  channels: z
    .record(name, plannedCall)
    .default({})
    .describe('For each channel, such as `email` or `webhook`, the call that delivers `text` for a journey’s `task`.'),
  handoffs: z
    .strictObject({
      agents: listOf(name).default([]).describe('Agents, which must run as the same client.'),
      teams: listOf(text).default([]).describe('Teams of people.'),
    })
    .prefault({})
    .describe('Whom it may pass the task to.'),
  limits: z
    .strictObject({
      steps: z.int().min(1).max(100).default(8).describe('The most requests to the model for one task or message.'),
      tokens: z.int().min(1).default(50_000).describe('The most tokens, in and out, for one task or message.'),
      session: duration.default('24h').describe('How long a chat is remembered after its last message.'),
    })
    .prefault({})
    .describe('A handoff to another agent spends from the same limits.'),
});

export type Agent = z.output<typeof agentSchema>;
