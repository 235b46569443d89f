import { type JsonObject, parseJson } from '#json';
import type { Cancellation } from '#rpc';
import type { McpError } from '../errors.ts';
import type { Delivery, Members } from '../reply.ts';
import type { McpRequest } from '../request.ts';

/** What a caller wants to hear from the backend beside the result, as the fabric takes it. */
export interface Wishes {
  readonly capabilitiesJson: string;
  readonly wantsProgress: boolean;
  readonly logLevel: string;
}

/** The caller of a call that is more than one request and one answer. */
export interface Audience {
  readonly wishes: Wishes | undefined;
  /** Cancelled when the caller no longer waits. */
  readonly hangUp: Cancellation;
  notify(noticeJson: string): void;
  /** Puts MCP InputRequests to the caller. Undefined if no answers come. */
  ask(requests: JsonObject): Promise<JsonObject | undefined>;
  deliver(answer: Members | McpError): Delivery;
}

/** Sends a backend's progress or log message down the stream of a request, under that request's own token. */
export function passOn({ http, message, reply }: McpRequest, noticeJson: string): void {
  const { method, params } = parseJson(noticeJson) as { method: string; params: JsonObject };
  if (method === 'notifications/progress') {
    if (message.meta.progressToken === undefined) return;
    params.progressToken = message.meta.progressToken;
  }
  if (takesStreams(http.headers.accept)) reply.tell(JSON.stringify({ jsonrpc: '2.0', method, params }));
}

export function takesStreams(accept = '*/*'): boolean {
  return accept.includes('text/event-stream') || accept.includes('*/*');
}
