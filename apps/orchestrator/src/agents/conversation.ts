import type { ModelMessage } from 'ai';
import { isJsonObject, type JsonObject, parseJson } from '#json';
import type { ModelCall } from './models.ts';

/** An agent's work on one task or message. It is plain data, so a journey can put it down for days. */
export interface Conversation {
  agent: string;
  messages: ModelMessage[];
  /** What the model has asked for, and has not yet been answered. */
  pending: ModelCall[];
  /** How many calls have been answered, which numbers the next one's idempotency key. */
  calls: number;
  steps: number;
  tokens: number;
}

export function conversationOf(agent: string, message: string, earlier: ModelMessage[] = []): Conversation {
  return {
    agent,
    messages: [...earlier, { role: 'user', content: message }],
    pending: [],
    calls: 0,
    steps: 0,
    tokens: 0,
  };
}

export function addReply(conversation: Conversation, text: string, calls: ModelCall[]): void {
  const asked = calls.map(({ id, name, argumentsJson }) => {
    const input: unknown = argumentsOf(argumentsJson) ? JSON.parse(argumentsJson) : {};
    return { type: 'tool-call', toolCallId: id, toolName: name, input } as const;
  });
  const content = [...(text ? [{ type: 'text', text } as const] : []), ...asked];
  if (content.length > 0) conversation.messages.push({ role: 'assistant', content });
  conversation.pending = calls;
}

/** Answers the first pending call. */
export function addResult(conversation: Conversation, value: string, isError: boolean): void {
  const { id, name } = conversation.pending.shift()!;
  const output = isError ? ({ type: 'error-text', value } as const) : ({ type: 'text', value } as const);
  conversation.messages.push({
    role: 'tool',
    content: [{ type: 'tool-result', toolCallId: id, toolName: name, output }],
  });
  conversation.calls++;
}

export function argumentsOf(json: string): JsonObject | undefined {
  try {
    const args = parseJson(json);
    return isJsonObject(args) ? args : undefined;
  } catch {
    return undefined;
  }
}
