import { createParser } from 'eventsource-parser';
import { type Json, parseJson } from '#json';

/**
 * How a call ended, in the terms that decide what a journey does next.
 * `lost`: a write may have reached the gateway, which will tell a retry with the same key what became of it.
 */
export type Outcome = 'done' | 'error' | 'denied' | 'invalid' | 'approval' | 'unavailable' | 'lost' | 'unknown';

export interface Answer {
  readonly outcome: Outcome;
  /** The result, or the refusal, as a model would read it. */
  readonly text: string;
  readonly result?: Json;
  readonly decision?: string;
  readonly approvalId?: string | undefined;
  readonly retryAfterMs?: number | undefined;
}

interface Response {
  error?: { code: number; message: string };
  result?: {
    content?: { text?: string }[];
    structuredContent?: Json;
    isError?: boolean;
    _meta?: { 'mcpbus/decision'?: { id: string; outcome: string; approvalId?: string; retryAfterMs?: number } };
  };
}

const INVALID_PARAMS = -32602;
const OUTCOMES: Record<string, Outcome> = {
  allow: 'done',
  invalid: 'invalid',
  deny: 'denied',
  connect_required: 'denied',
  approval_required: 'approval',
  rate_limited: 'unavailable',
  unavailable: 'unavailable',
};

/** Throws if the reply does not tell what became of the call. */
export function answerOf(status: number, contentType: string, body: string): Answer {
  if (status === 401 || status === 429) return { outcome: 'unavailable', text: 'The bus cannot be called just now.' };
  if (status === 403) return { outcome: 'denied', text: 'The bus refuses this client.' };
  if (status >= 400 && status < 500) return { outcome: 'invalid', text: `The bus answered with HTTP ${status}.` };

  let json = body;
  if (contentType.includes('event-stream')) createParser({ onEvent: ({ data }) => (json = data) }).feed(body);
  const { result, error } = parseJson(json) as Response;
  if (error?.code === INVALID_PARAMS) return { outcome: 'denied', text: error.message };
  const decision = result?._meta?.['mcpbus/decision'];
  if (!decision) throw new Error(`The gateway answered with HTTP ${status} and no decision.`);

  const { id, outcome, approvalId, retryAfterMs } = decision;
  const text = (result.content ?? []).flatMap((part) => part.text ?? []).join('\n');
  return {
    outcome: outcome === 'allow' && result.isError ? 'error' : (OUTCOMES[outcome] ?? 'unknown'),
    text,
    result: result.structuredContent ?? text,
    decision: id,
    approvalId,
    retryAfterMs,
  };
}
