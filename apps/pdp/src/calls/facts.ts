import { Injectable } from '@nestjs/common';
import { isJsonObject, type Json, type JsonObject, parseJson } from '#json';
import { type Caller, type FactRequest, factUnavailable } from '#policy';
import { FabricService } from '#proto/fabric/v1/fabric';
import type { Cancellation } from '#rpc';
import { ServiceContext } from '#service';
import type { Hearing, Rejection } from './hearing.ts';
import { Permits, timeoutMsOf } from './permits.ts';

export interface ReadFacts {
  /** By the `id` of each request. */
  readonly values: JsonObject;
  readonly json: string;
  readonly restricted: boolean;
}

/** The fabric keeps the capability's timeout itself. This is for when the fabric does not answer at all. */
const FABRIC_MARGIN_MS = 2000;

/** Reads facts from the systems of record. Neither a value nor a backend's error goes into an answer. */
@Injectable()
export class FactReader {
  constructor(
    private readonly context: ServiceContext,
    private readonly permits: Permits,
  ) {}

  /** Reads them all at once, and leaves them with the hearing. */
  async read(
    hearing: Hearing,
    caller: Caller,
    needed: FactRequest[],
    until: Cancellation,
  ): Promise<Rejection | undefined> {
    const values: JsonObject = {};
    const readings = await Promise.all(needed.map((fact) => this.#readOne(hearing, caller, fact, until)));
    for (const reading of readings) {
      if ('outcome' in reading) return reading;
      values[reading.id] = reading.value;
    }
    const restricted = needed.some(({ capability }) => capability.data === 'restricted');
    hearing.facts = { values, json: JSON.stringify(values), restricted };
    return undefined;
  }

  async #readOne(
    hearing: Hearing,
    caller: Caller,
    { id, policy, name, capability, args }: FactRequest,
    cancellation: Cancellation,
  ): Promise<{ id: string; value: Json } | Rejection> {
    const domain = hearing.state.rulebook.catalog.domainOf(capability) ?? '';
    const permit = this.permits.forFact(hearing, caller, capability, domain, JSON.stringify(args));
    const answer = await this.context.peers
      .client(FabricService, domain)
      .dispatch({ permit }, { timeoutMs: timeoutMsOf(capability) + FABRIC_MARGIN_MS, cancellation })
      .catch(() => undefined);
    if (answer?.outcome === 'allow' && !answer.isError) return { id, value: valueOf(answer.resultJson) };

    const error = !answer
      ? `the ${domain} fabric did not answer`
      : answer.isError
        ? 'its backend answered with an error'
        : answer.message;
    const unavailable = factUnavailable(policy, name, error);
    if (answer?.outcome !== 'connect_required') return unavailable;
    return { ...unavailable, outcome: answer.outcome, message: answer.message, details: { url: answer.url } };
  }
}

/** The data in an MCP result. What is not an object is wrapped in `structuredContent`, and bare in the text. */
function valueOf(resultJson: Uint8Array): Json {
  const { structuredContent, content } = parseJson(new TextDecoder().decode(resultJson)) as JsonObject;
  if (isJsonObject(structuredContent) && Object.keys(structuredContent).join() !== 'result') return structuredContent;
  const [first] = Array.isArray(content) ? content : [];
  const text = isJsonObject(first) && typeof first.text === 'string' ? first.text : null;
  try {
    return parseJson(text ?? '');
  } catch {
    return structuredContent ?? text;
  }
}
