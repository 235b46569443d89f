import type { JsonObject } from '#json';
import { DevAgent } from '../agent/dev-agent.ts';

export interface Answer {
  outcome: string;
  result?: JsonObject;
}

interface ToolResult {
  structuredContent?: JsonObject;
  _meta?: { 'mcpbus/decision'?: { outcome: string } };
}

/** The example company's agents. Each connects when it first calls, and the outcomes are counted. */
export class Cast {
  readonly outcomes = new Map<string, number>();
  readonly #agents = new Map<string, Promise<DevAgent>>();

  /** `who` is a client, or `client for user`. */
  async call(who: string, name: string, args: JsonObject = {}): Promise<Answer> {
    const agent = await this.#agent(who);
    const { structuredContent, _meta } = await agent.request<ToolResult>('tools/call', { name, arguments: args });
    return { outcome: this.#counted(_meta?.['mcpbus/decision']?.outcome ?? 'unavailable'), result: structuredContent };
  }

  /** Calls a name that is outside the client's view, which the bus answers with a protocol error. */
  async probe(who: string, name: string): Promise<Answer> {
    return this.call(who, name).catch((error: Error) => {
      if (!error.message.startsWith('Unknown tool')) throw error;
      return { outcome: this.#counted('not_found') };
    });
  }

  async has(who: string, tool: string): Promise<boolean> {
    return (await (await this.#agent(who)).tools()).some(({ name }) => name === tool);
  }

  #agent(who: string): Promise<DevAgent> {
    const [client, user] = who.split(' for ');
    if (!this.#agents.has(who)) this.#agents.set(who, DevAgent.connect(client!, { user }));
    return this.#agents.get(who)!;
  }

  #counted(outcome: string): string {
    this.outcomes.set(outcome, (this.outcomes.get(outcome) ?? 0) + 1);
    return outcome;
  }
}
