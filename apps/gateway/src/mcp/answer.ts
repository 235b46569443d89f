import type { Outcome } from '#records';
import { ErrorCode, McpError } from './errors.ts';
import { PRIVATE_AND_FRESH } from './lists.ts';
import type { Ending } from './recorder.ts';
import type { McpRequest } from './request.ts';

/** How a call ended, and what its caller is told. */
export interface Answer extends Ending {
  /** The MCP result: a JSON object that is not empty. */
  readonly resultJson?: Uint8Array;
  /** The result's own `_meta`. */
  readonly metaJson?: string;
  /** Without a result: a sentence that tells a model what to do next. */
  readonly message?: string;
  /** Further members of `_meta["mcpbus/decision"]`, as an object. */
  readonly detailsJson?: string;
  /** A refusal that comes before the caller is given a decision. */
  readonly error?: McpError;
}

export function sendAnswer({ reply, message: { method, modern } }: McpRequest, id: string, answer: Answer): void {
  if (answer.error) return reply.error(answer.error);
  const decision = decisionJson(id, answer.outcome, answer.detailsJson);
  // The bus's key comes last, so that it wins over a backend's key of the same name.
  const meta = `"_meta":{${membersThenComma(answer.metaJson)}"mcpbus/decision":${decision}}`;
  if (answer.resultJson) {
    const text = modern && method === 'resources/read' ? `${PRIVATE_AND_FRESH},${meta}` : meta;
    return reply.result({ text, bytes: answer.resultJson.subarray(1, -1) });
  }
  const text = answer.message ?? '';
  if (method === 'tools/call') {
    return reply.result({ text: `"content":${JSON.stringify([{ type: 'text', text }])},"isError":true,${meta}` });
  }
  const details = JSON.parse(decision) as object;
  const code = answer.outcome === 'invalid' ? ErrorCode.invalidParams : ErrorCode.refused;
  reply.error(new McpError(200, code, text, { data: { ...details, 'mcpbus/decision': details } }));
}

function decisionJson(id: string, outcome: Outcome, detailsJson: string | undefined): string {
  return `{${membersThenComma(detailsJson)}"id":"${id}","outcome":"${outcome}"}`;
}

function membersThenComma(objectJson = ''): string {
  return objectJson.length > 2 ? `${objectJson.slice(1, -1)},` : '';
}
