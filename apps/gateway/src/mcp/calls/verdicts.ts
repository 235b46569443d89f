import { create } from '@bufbuild/protobuf';
import { type Correlation, currentCorrelation, traceIdOf } from '#correlation';
import { type Decision, DecisionSchema, Verdict } from '#proto/pdp/v1/pdp';
import { type DecisionRecord, newId, type Outcome } from '#records';
import { ErrorCode, McpError } from '../errors.ts';
import type { Gatekeeper } from '../gatekeeper.ts';
import type { McpRequest } from '../request.ts';
import type { Answer } from './answer.ts';
import type { Question } from './question.ts';

export function answerWithoutPermit(
  request: McpRequest,
  { name }: Question,
  decision: Decision,
  gatekeeper: Gatekeeper,
): Answer {
  const { verdict, message, detailsJson, resultJson } = decision;
  switch (verdict) {
    case Verdict.ANSWER:
      return { outcome: 'allow', resultJson, detailsJson };
    case Verdict.REFUSE:
      return { outcome: decision.outcome as Outcome, message, detailsJson };
    case Verdict.NOT_FOUND:
      return { outcome: 'not_found', error: notFound(request, name) };
    case Verdict.INSUFFICIENT_SCOPE:
      return {
        outcome: 'insufficient_scope',
        error: gatekeeper.insufficientScope(request.http, decision.scopes),
      };
    case Verdict.HEADER_MISMATCH:
      return { outcome: 'header_mismatch', error: new McpError(400, ErrorCode.headerMismatch, message) };
    default:
      return { outcome: 'forbidden', error: gatekeeper.forbidden() };
  }
}

/** The same for a name that is hidden and for one that does not exist. */
function notFound({ message: { method } }: McpRequest, name: string): McpError {
  if (method === 'completion/complete')
    return new McpError(200, ErrorCode.invalidParams, 'Unknown prompt or template.');
  if (method.startsWith('resources/'))
    return new McpError(200, ErrorCode.invalidParams, 'Resource not found.', { data: { uri: name } });
  const kind = method === 'tools/call' ? 'tool' : 'prompt';
  return new McpError(200, ErrorCode.invalidParams, `Unknown ${kind}. List the ${kind}s to see which you can use.`);
}

/** With no PDP there is no permit. The refusal is still a call that was answered, so the gateway writes its record. */
export function undecided({ agent, message }: McpRequest, { name }: Question): Decision {
  const { correlationId, traceparent } = currentCorrelation() as Correlation;
  const record: DecisionRecord = {
    decision: newId(),
    time: new Date().toISOString(),
    correlation: correlationId,
    trace: traceIdOf(traceparent),
    method: message.method,
    client: agent?.identity.clientId ?? 'anonymous',
    user: agent?.identity.user?.name ?? null,
    capability: name.slice(0, 256),
    revision: 0,
    entitlementVersion: 0,
  };
  return create(DecisionSchema, {
    id: record.decision,
    verdict: Verdict.REFUSE,
    outcome: 'unavailable',
    message: 'The bus cannot authorize calls just now. Nothing was done; try again shortly.',
    recordJson: JSON.stringify(record),
  });
}
