import type { Outcome } from '#records';
import { ErrorCode, McpError } from '../errors.ts';
import { PRIVATE_AND_FRESH } from '../lists.ts';
import { approvalTaskOf } from '../held/approval-task.ts';
import type { Message } from '../message.ts';
import type { Ending } from '../recorder.ts';
import { type Members, membersOf } from '../reply.ts';

/** How a call ended, and what its caller is told. */
export interface Answer extends Ending {
  /** The MCP result: a JSON object that is not empty. */
  readonly resultJson?: Uint8Array;
  /** The result's own `_meta`. */
  readonly metaJson?: string;
  /** Without a result: a sentence that tells a model what to do next. */
  readonly message?: string;
  /** Without a result: the backend's own error, where MCP has no result that can carry one. */
  readonly backendError?: { readonly code: number; readonly message: string; readonly data?: object };
  /** Further members of `_meta["mcpbus/decision"]`, as an object. */
  readonly detailsJson?: string;
  /** A refusal that comes before the caller is given a decision. */
  readonly error?: McpError;
}

/** An answer as MCP carries it. A call that was cancelled has nothing to say. */
export function render({ method, modern }: Message, id: string, answer: Answer): Members | McpError {
  const { outcome, resultJson, backendError } = answer;
  if (answer.error) return answer.error;
  if (outcome === 'cancelled') return { text: '' };
  const decision = decisionJson(id, outcome, answer.detailsJson);
  // The bus's key comes last, so that it wins over a backend's key of the same name.
  const meta = `"_meta":{${membersThenComma(answer.metaJson)}"mcpbus/decision":${decision}}`;
  if (resultJson?.length) {
    const text = modern && method === 'resources/read' ? `${PRIVATE_AND_FRESH},${meta}` : meta;
    return { text, bytes: resultJson.subarray(1, -1) };
  }
  const text = backendError?.message ?? answer.message ?? 'The backend answered with an error.';
  const lacksCapability = modern && backendError?.code === ErrorCode.missingCapability;
  if (method === 'tools/call' && !lacksCapability) {
    return { text: `"content":${JSON.stringify([{ type: 'text', text }])},"isError":true,${meta}` };
  }
  const details = JSON.parse(decision) as object;
  const code = backendError?.code ?? (outcome === 'invalid' ? ErrorCode.invalidParams : ErrorCode.refused);
  const data = { ...backendError?.data, ...details, 'mcpbus/decision': details };
  return new McpError(lacksCapability ? 400 : 200, code, text, { data });
}

/** For a client that can poll, a call that waits for an approver is a task. */
export function renderAsTask(id: string, { outcome, detailsJson }: Answer): Members {
  const decision = JSON.parse(decisionJson(id, outcome, detailsJson)) as { approvalId: string };
  return membersOf({ ...approvalTaskOf(decision.approvalId), _meta: { 'mcpbus/decision': decision } }, 'task');
}

function decisionJson(id: string, outcome: Outcome, detailsJson: string | undefined): string {
  return `{${membersThenComma(detailsJson)}"id":"${id}","outcome":"${outcome}"}`;
}

function membersThenComma(objectJson = ''): string {
  return objectJson.length > 2 ? `${objectJson.slice(1, -1)},` : '';
}
