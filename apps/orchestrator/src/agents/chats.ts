import { Injectable } from '@nestjs/common';
import type { ModelMessage } from 'ai';
import { estimateTokenCount } from 'tokenx';
import { currentCorrelation } from '#correlation';
import { type Agent, agentsOf, durationMs } from '#documents';
import { digestOf } from '#json';
import { newId } from '#records';
import { Code, RpcError } from '#rpc';
import { inTrace } from '#telemetry';
import { Offerings } from '../deciding/offerings.ts';
import { Definitions } from '../definitions.ts';
import { Gateway } from '../gateway/gateway.ts';
import { Store } from '../store.ts';
import { conversationOf } from './conversation.ts';
import { AgentRuntime, type Assignment } from './runtime.ts';

export interface Message extends Pick<Assignment, 'onText' | 'signal'> {
  readonly caller: { client: string; user: string };
  readonly session: string;
  readonly message: string;
}

/** The share of the token limit that earlier messages may take, since each request to the model repeats them. */
const MEMORY_SHARE = 0.25;
const MOST_REMEMBERED = 100;
const FAILURES = {
  limit: 'The agent reached its limit of steps or tokens. Calls that it made before have taken effect.',
  unavailable: 'The agent’s model gave no answer. Calls that it made before have taken effect.',
};

/** The chat channel. A session belongs to the client and user who began it. */
@Injectable()
export class Chats {
  constructor(
    private readonly definitions: Definitions,
    private readonly offerings: Offerings,
    private readonly runtime: AgentRuntime,
    private readonly gateway: Gateway,
    private readonly store: Store,
  ) {}

  async answer(lead: Agent, message: Message): Promise<object> {
    const session = digestOf([lead.name, message.caller, message.session]);
    const { agent, earlier } = await this.#recall(session, lead);
    const conversation = conversationOf(agent, message.message, earlier);
    const report = await inTrace(
      currentCorrelation() ?? {},
      () => ({ name: `chat with ${lead.name}` }),
      async () => this.runtime.run(await this.#assign(lead, message), conversation),
    );
    const added = conversation.messages.filter((one) => !earlier.includes(one));
    const expiresAt = new Date(Date.now() + durationMs(lead.limits.session));
    const { exchange } = this.store.prisma;
    await exchange.updateMany({ where: { session, expiresAt: { gt: new Date() } }, data: { expiresAt } });
    await exchange.create({
      data: { id: newId(), session, agent: conversation.agent, messagesJson: JSON.stringify(added), expiresAt },
    });
    if ('failure' in report) throw new RpcError(Code.FAILED_PRECONDITION, FAILURES[report.failure]);
    return {
      session: message.session,
      agent: conversation.agent,
      ...('team' in report ? { handoff: report.team } : report),
    };
  }

  async #assign(lead: Agent, { caller, onText, signal }: Message): Promise<Assignment> {
    const { name, client } = lead;
    const agents = agentsOf(this.definitions.catalog, lead);
    const wants = agents.flatMap(({ tools }) => tools);
    const { offered, barred } = await this.offerings.offer(client, [{ name, needs: [], wants }]);
    if (barred) throw new RpcError(Code.FAILED_PRECONDITION, 'The agent’s client is revoked.');
    const journey = { agent: name, startedBy: caller.user || caller.client };
    return {
      lead,
      agents,
      offered: offered.flatMap(({ tools }) => tools),
      chain: {
        correlation: currentCorrelation()!.correlationId,
        target: name,
        domains: this.definitions.domainsOf(lead),
      },
      key: newId(),
      step: (_name, work) => work(),
      call: (tool, args, key) => this.gateway.call({ client, tool, args, key, journey }),
      pausesAt: () => false,
      onText,
      signal,
    };
  }

  /** The latest exchanges with the agent that had the last word. One that was handed a task sees nothing before it. */
  async #recall(session: string, lead: Agent): Promise<{ agent: string; earlier: ModelMessage[] }> {
    const exchanges = await this.store.prisma.exchange.findMany({
      where: { session, expiresAt: { gt: new Date() } },
      orderBy: { id: 'desc' },
      take: MOST_REMEMBERED,
    });
    const agent = exchanges[0]?.agent ?? lead.name;
    const earlier: ModelMessage[] = [];
    let room = lead.limits.tokens * MEMORY_SHARE;
    for (const exchange of exchanges) {
      room -= estimateTokenCount(exchange.messagesJson);
      if (room < 0 || exchange.agent !== agent) break;
      earlier.unshift(...(JSON.parse(exchange.messagesJson) as ModelMessage[]));
    }
    return { agent, earlier };
  }
}
