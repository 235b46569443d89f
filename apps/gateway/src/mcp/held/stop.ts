import { McpError } from '../errors.ts';
import { type Members, textOf } from '../reply.ts';

/** An answer in a form that can be kept, or cross to another replica. */
export type Stop =
  | { readonly text: string; readonly resultType?: Members['resultType'] }
  | {
      readonly status: number;
      readonly error: { readonly code: number; readonly message: string; readonly data?: unknown };
    };

export function stopOf(answer: Members | McpError): Stop {
  if (answer instanceof McpError) {
    return { status: answer.status, error: { code: answer.code, message: answer.message, data: answer.extra.data } };
  }
  const { text, bytes, resultType } = answer;
  return { text: bytes ? `${text},${textOf(bytes)}` : text, resultType };
}

export function answerAt(stop: Stop): Members | McpError {
  return 'text' in stop
    ? stop
    : new McpError(stop.status, stop.error.code, stop.error.message, { data: stop.error.data });
}
