import { Injectable } from '@nestjs/common';
import type { Agent } from '#documents';
import type { JsonObject } from '#json';
import type { Tool } from '#offers';
import { conversationOf } from '../agents/conversation.ts';
import { AgentRuntime } from '../agents/runtime.ts';
import { evaluated } from '../deciding/decider.ts';
import type { Answer } from '../gateway/answer.ts';
import { Gateway } from '../gateway/gateway.ts';
import { durably } from './durably.ts';
import { type Ending, holdOf } from './progress.ts';
import { actionOf, chainOf, type Intent, type Run } from './run.ts';

/** The ledger remembers a key for a day by default. Well before that, a person takes over from retries. */
const SAFE_TO_RETRY_MS = 3_600_000;

/** Carries out an intent: as one call, through an agent, or by leaving it to people. */
@Injectable()
export class Actor {
  constructor(
    private readonly gateway: Gateway,
    private readonly runtime: AgentRuntime,
  ) {}

  async attempt(run: Run, intent: Intent): Promise<Ending> {
    const { journey, agents } = run.definition;
    const { capability, handoff, agent: name, channel, task = journey.goal } = actionOf(run, intent.action);
    if (capability) return this.#dispatch(run, intent, capability, intent.args);
    if (handoff) return { outcome: 'handoff', handoff: { team: handoff, task, context: intent.args } };

    const agent = agents.find((one) => one.name === name)!;
    const ending = intent.text === undefined ? await this.#delegate(run, intent, agent, task) : undefined;
    if (ending) return ending;
    const text = intent.text!;
    const delivery = channel && agent.channels[channel];
    if (!delivery) return { outcome: 'done', result: { text } };
    const args = text && (evaluated(delivery.args, { text, task: intent.args }) as JsonObject | undefined);
    return args ? this.#dispatch(run, intent, delivery.capability, args) : { outcome: 'invalid' };
  }

  #dispatch(run: Run, intent: Intent, capability: string, args: JsonObject): Promise<Answer> {
    const tool = intent.tools.find(({ name }) => name === capability)!;
    return durably('call', () => this.#call(run, intent, tool, args, `${run.id}/${intent.number}`));
  }

  /** Gives an ending, unless the agent has come to its text. */
  async #delegate(run: Run, intent: Intent, lead: Agent, task: string): Promise<Ending | void> {
    intent.conversation ??= conversationOf(lead.name, `${task}\n\n${JSON.stringify(intent.args)}`);
    const report = await this.runtime.run(
      {
        lead,
        agents: run.definition.agents,
        offered: intent.tools,
        chain: chainOf(run),
        key: `${run.id}/${intent.number}`,
        step: durably,
        call: (tool, args, key) => this.#call(run, intent, tool, args, key),
        pausesAt: (answer) => holdOf(answer) !== undefined,
      },
      intent.conversation,
    );
    if ('paused' in report) return report.paused;
    if ('failure' in report) return { outcome: report.failure };
    if ('team' in report) return { outcome: 'handoff', handoff: { team: report.team.to, task: report.team.summary } };
    intent.text = report.text;
  }

  async #call(run: Run, intent: Intent, tool: Tool, args: JsonObject, key: string): Promise<Answer> {
    if (tool.isWrite && Date.now() - intent.unsureAtMs! > SAFE_TO_RETRY_MS) return { outcome: 'unknown', text: '' };
    const { name, client } = run.definition.journey;
    const { action, number, profileVersion } = intent;
    const journey = { name, action, actionId: `${run.id}/${number}`, profileVersion, startedBy: run.startedBy };
    return this.gateway.call({ client, tool, args, key, journey });
  }
}
