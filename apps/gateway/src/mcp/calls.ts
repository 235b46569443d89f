import { create } from '@bufbuild/protobuf';
import { Injectable } from '@nestjs/common';
import { type Correlation, currentCorrelation, traceIdOf } from '#correlation';
import { type Decision, DecisionSchema, PdpService, Verdict } from '#proto/pdp/v1/pdp';
import { type DecisionRecord, newId, type Outcome } from '#records';
import type { Client } from '#rpc';
import { ServiceContext } from '#service';
import { type Answer, sendAnswer } from './answer.ts';
import { Dispatcher } from './dispatcher.ts';
import { ErrorCode, McpError } from './errors.ts';
import { Gatekeeper } from './gatekeeper.ts';
import { type Question, questionOf } from './question.ts';
import { Recorder } from './recorder.ts';
import type { McpRequest } from './request.ts';
import { Settlements } from './settlements.ts';

/** A decision may wait for facts, or for the end of the call that it repeats. A frozen PDP is noticed much sooner. */
const DECIDE = { timeoutMs: 600_000 };

/** The path of one call. */
@Injectable()
export class Calls {
  readonly #pdp: Client<typeof PdpService>;

  constructor(
    context: ServiceContext,
    private readonly gatekeeper: Gatekeeper,
    private readonly dispatcher: Dispatcher,
    private readonly recorder: Recorder,
    private readonly settlements: Settlements,
  ) {
    this.#pdp = context.peers.client(PdpService);
  }

  async answer(request: McpRequest): Promise<void> {
    const question = questionOf(request);
    this.recorder.demandRoom();
    const decision = await this.#pdp.decide(question, DECIDE).catch(() => undecided(request, question));
    if (decision.verdict === Verdict.UNAUTHENTICATED) throw this.gatekeeper.unauthenticated(request.http);

    const answer = await this.#carryOut(request, question, decision);
    let deliveredAtMs = 0;
    try {
      await this.recorder.record(request, decision.recordJson, answer);
      if (!request.reply.abandoned) deliveredAtMs = Date.now();
      sendAnswer(request, decision.id, answer);
    } finally {
      if (decision.admitted) this.settlements.settle(decision.id, answer, request.reply, deliveredAtMs);
    }
  }

  #carryOut(request: McpRequest, { name }: Question, decision: Decision): Answer | Promise<Answer> {
    const { verdict, message, detailsJson, resultJson } = decision;
    switch (verdict) {
      case Verdict.DISPATCH:
        return this.dispatcher.dispatch(request, decision);
      case Verdict.ANSWER:
        return { outcome: 'allow', resultJson, detailsJson };
      case Verdict.REFUSE:
        return { outcome: decision.outcome as Outcome, message, detailsJson };
      case Verdict.NOT_FOUND:
        return { outcome: 'not_found', error: notFound(request, name) };
      case Verdict.INSUFFICIENT_SCOPE:
        return {
          outcome: 'insufficient_scope',
          error: this.gatekeeper.insufficientScope(request.http, decision.scopes),
        };
      case Verdict.HEADER_MISMATCH:
        return { outcome: 'header_mismatch', error: new McpError(400, ErrorCode.headerMismatch, message) };
      default:
        return { outcome: 'forbidden', error: this.gatekeeper.forbidden() };
    }
  }
}

/** The same for a name that is hidden and for one that does not exist. */
function notFound({ message: { method } }: McpRequest, name: string): McpError {
  if (method === 'resources/read')
    return new McpError(200, ErrorCode.invalidParams, 'Resource not found.', { data: { uri: name } });
  const kind = method === 'tools/call' ? 'tool' : 'prompt';
  return new McpError(200, ErrorCode.invalidParams, `Unknown ${kind}. List the ${kind}s to see which you can use.`);
}

/** With no PDP there is no permit. The refusal is still a call that was answered, so the gateway writes its record. */
function undecided({ agent, message }: McpRequest, { name }: Question): Decision {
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
