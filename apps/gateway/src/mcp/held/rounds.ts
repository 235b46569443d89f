import { Injectable } from '@nestjs/common';
import { isJsonObject, type JsonObject } from '#json';
import type { Cancellation } from '#rpc';
import { passOn } from '../calls/audience.ts';
import { ErrorCode, McpError } from '../errors.ts';
import { Gatekeeper } from '../gatekeeper.ts';
import type { Message } from '../message.ts';
import { Replicas, type Topic } from '../replicas.ts';
import { type McpRequest, ownerOf } from '../request.ts';
import { digestOfCall, type HeldCall } from './held-call.ts';
import { type Claim, HeldCalls } from './held-calls.ts';
import { answerAt } from './stop.ts';

type Round = Claim & { readonly digest: string; readonly responses: JsonObject };
type Next = Awaited<ReturnType<HeldCall['next']>>;

const STATE = /^([\w-]{36})\.\d{1,4}$/;
/** The capability's own timeout ends a call long before this. */
const LONGEST_ROUND_MS = 3_600_000;

/** The later rounds of a call that answered `input_required`. They continue its decision, and make no new one. */
@Injectable()
export class Rounds {
  readonly #rounds: Topic<Round, Next>;

  constructor(
    replicas: Replicas,
    private readonly gatekeeper: Gatekeeper,
    private readonly held: HeldCalls,
  ) {
    this.#rounds = replicas.topic('round', (round, hangUp) => this.#continue(round, hangUp));
  }

  async answer(request: McpRequest): Promise<void> {
    await this.gatekeeper.recognize(request);
    const { message, caller, reply } = request;
    const { requestState } = message.params;
    const handle = typeof requestState === 'string' ? STATE.exec(requestState)?.[1] : undefined;
    const claim = { handle: handle ?? '', owner: ownerOf(request), caller, digest: digestOfCall(message) };
    const waiting = { hangUp: reply.hangUp, timeoutMs: LONGEST_ROUND_MS };
    for (let responses = responsesIn(message); ; responses = {}) {
      const next = handle && (await this.#rounds.seek({ ...claim, responses }, waiting));
      if (!next)
        throw new McpError(200, ErrorCode.invalidParams, 'This requestState is not of this call, or has expired.');
      for (const noticeJson of next.notices) passOn(request, noticeJson);
      if (next.stop) return reply.send(answerAt(next.stop));
    }
  }

  async #continue(round: Round, hangUp: Cancellation): Promise<Next | undefined> {
    const call = await this.held.find(round);
    if (!call || call.isTask || call.digest !== round.digest) return undefined;
    hangUp.onCancel(() => call.hangUp.cancel());
    call.questions.answer(round.responses);
    const next = await call.next(hangUp);
    if (next.stop && next.stop === call.end) this.held.forget(call);
    return next;
  }
}

export function responsesIn({ params: { inputResponses = {} } }: Message): JsonObject {
  if (isJsonObject(inputResponses) && Object.values(inputResponses).every(isJsonObject)) return inputResponses;
  throw new McpError(200, ErrorCode.invalidParams, 'params.inputResponses must be an object of results.');
}
