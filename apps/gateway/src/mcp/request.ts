import type { IncomingMessage } from 'node:http';
import type { Agent } from '../auth/index.ts';
import type { Message } from './message.ts';
import type { Reply } from './reply.ts';

/** One message from an agent, and all that is known of it. */
export interface McpRequest {
  readonly http: IncomingMessage;
  /** Undefined when there was no token. */
  readonly agent: Agent | undefined;
  /** Who asks, as the PDP takes it. */
  readonly caller: { readonly identityJson: string; readonly domain: string };
  readonly message: Message;
  readonly reply: Reply;
  readonly receivedAtMs: number;
}

/** Whose a held call or a session is. It stays the same when they renew their token. */
export function ownerOf({ agent, caller }: Pick<McpRequest, 'agent' | 'caller'>): string {
  const { issuer, clientId, subject, user } = agent?.identity ?? {};
  return JSON.stringify([issuer, clientId, subject, user?.name, caller.domain]);
}
