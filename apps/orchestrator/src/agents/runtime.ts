import { Injectable } from '@nestjs/common';
import type { Agent } from '#documents';
import type { JsonObject } from '#json';
import type { Tool } from '#offers';
import { inSpan } from '#telemetry';
import type { Answer } from '../gateway/answer.ts';
import { type Chain, Trail } from '../trail.ts';
import { addReply, addResult, argumentsOf, type Conversation } from './conversation.ts';
import { HANDOFF, type Handoff, handoffIn, handoffTools } from './handoff.ts';
import { Models } from './models.ts';

/** What a journey or a chat gives an agent to work with. */
export interface Assignment {
  /** The agent whose limits hold, whoever it hands off to. */
  readonly lead: Agent;
  readonly agents: readonly Agent[];
  readonly offered: readonly Tool[];
  readonly chain: Chain;
  /** The stem of idempotency keys and record ids. */
  readonly key: string;
  /** Runs one thing that has an effect or a cost. A journey stores its result, and never runs it again. */
  step<T>(name: string, work: () => Promise<T>): Promise<T>;
  call(tool: Tool, args: JsonObject, key: string): Promise<Answer>;
  /** Whether the work pauses at this answer. If not, the model is told. */
  pausesAt(answer: Answer): boolean;
  readonly onText?: (text: string) => void;
  readonly signal?: AbortSignal;
}

export type Report = { text: string } | { team: Handoff } | { paused: Answer } | { failure: 'limit' | 'unavailable' };

const MOST_CALLS_A_REPLY = 32;
const NOT_OFFERED = 'There is no such tool, or these are not its arguments. Nothing was done.';

/** The loop between a model and its tools. The model is taken to have been fooled: it only ever asks. */
@Injectable()
export class AgentRuntime {
  constructor(
    private readonly models: Models,
    private readonly trail: Trail,
  ) {}

  /** Carries `conversation` forward, in place, until there is something to report. */
  async run(assignment: Assignment, conversation: Conversation): Promise<Report> {
    const { name } = assignment.lead;
    const attributes = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': name };
    const span = {
      name: `invoke_agent ${name}`,
      attributes: { ...attributes, 'gen_ai.conversation.id': assignment.chain.correlation },
    };
    return inSpan(
      () => span,
      async () => {
        for (;;) {
          const agent = assignment.agents.find((one) => one.name === conversation.agent) ?? assignment.lead;
          const tools = assignment.offered.filter((tool) => agent.tools.includes(tool.name));
          const report = await (conversation.pending.length > 0
            ? this.#answer(assignment, conversation, agent, tools)
            : this.#ask(assignment, conversation, agent, tools));
          if (report) return report;
        }
      },
    );
  }

  async #ask(
    assignment: Assignment,
    conversation: Conversation,
    agent: Agent,
    offered: Tool[],
  ): Promise<Report | void> {
    const { lead, agents, onText, signal } = assignment;
    if (conversation.steps >= lead.limits.steps) return { failure: 'limit' };
    const tools = [...offered, ...handoffTools(agent, agents)];
    const tokensLeft = lead.limits.tokens - conversation.tokens;
    const reply = await assignment.step('model', () =>
      this.models.ask({ ...agent, messages: conversation.messages, tools, tokensLeft, onText, signal }),
    );
    if ('failure' in reply) return reply;
    if (reply.calls.length > MOST_CALLS_A_REPLY) return { failure: 'limit' };
    conversation.steps++;
    conversation.tokens += reply.tokens;
    addReply(conversation, reply.text, reply.calls);
    return reply.calls.length > 0 ? undefined : { text: reply.text };
  }

  async #answer(
    assignment: Assignment,
    conversation: Conversation,
    agent: Agent,
    offered: Tool[],
  ): Promise<Report | void> {
    const { id, name, argumentsJson } = conversation.pending[0]!;
    const key = `${assignment.key}/${conversation.calls}`;
    const args = argumentsOf(argumentsJson);
    const record = (action: string, details: object): Promise<void> =>
      assignment.step('record', () =>
        this.trail.record(assignment.chain, { id: key, action, details: { agent: agent.name, ...details } }),
      );

    const handoff = name === HANDOFF ? handoffIn(agent, args) : undefined;
    if (handoff) {
      await record('agent.handoff', { to: handoff.to });
      return handOver(conversation, agent, handoff);
    }
    const tool = offered.find(({ wireName }) => wireName === name);
    if (!tool || !args) {
      await record('agent.refused', { tool: name.slice(0, 64).toWellFormed() });
      return addResult(conversation, NOT_OFFERED, true);
    }
    const attributes = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name, 'gen_ai.tool.call.id': id };
    const answer = await assignment.step('call', async () =>
      inSpan(
        () => ({ name: `execute_tool ${name}`, attributes }),
        () => assignment.call(tool, args, key),
      ),
    );
    if (assignment.pausesAt(answer)) return { paused: answer };
    addResult(conversation, answer.text, answer.outcome !== 'done');
  }
}

function handOver(conversation: Conversation, from: Agent, handoff: Handoff): Report | void {
  addResult(conversation, `Passed to ${handoff.to}.`, false);
  while (conversation.pending.length > 0) addResult(conversation, 'Not done: the task was passed on.', true);
  if (!from.handoffs.agents.includes(handoff.to)) return { team: handoff };
  conversation.agent = handoff.to;
  conversation.messages = [{ role: 'user', content: handoff.summary }];
}
