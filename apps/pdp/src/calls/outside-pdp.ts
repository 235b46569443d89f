import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Agent, request } from 'undici';
import { matchesPattern } from '#documents';
import { isJsonObject } from '#json';
import type { Grant } from '#policy';
import { ServiceContext } from '#service';
import { type AuthzenSettings, pdpSettings } from '../settings.ts';
import type { Hearing, Rejection } from './hearing.ts';

const DENIED =
  'The company’s policy does not allow this call. Do not repeat it or look for a way around this; tell the user.';
const FAILED =
  'The company’s policy service gave no answer, so the call is refused. Tell the user, who can try again later.';

/** The company's own PDP, if it has one. It is asked only about calls that the bus would let through. */
@Injectable()
export class OutsidePdp implements OnModuleDestroy {
  readonly #settings: AuthzenSettings | undefined;
  readonly #dispatcher = new Agent({ connections: 128, maxResponseSize: 64 * 1024 });

  constructor(private readonly context: ServiceContext) {
    this.#settings = context.config.get(pdpSettings).authzen;
    if (this.#settings?.secret) context.keys.get(this.#settings.secret);
  }

  covers(capability: string): boolean {
    return this.#settings?.capabilities.some((pattern) => matchesPattern(pattern, capability)) ?? false;
  }

  /** Only a clear `"decision": true` is no objection. */
  async objection(hearing: Hearing, grant: Grant): Promise<Rejection | undefined> {
    try {
      const answer = await this.#ask(this.#settings as AuthzenSettings, hearing.id, evaluationOf(hearing, grant));
      if (!isJsonObject(answer) || typeof answer.decision !== 'boolean') throw new Error('its answer has no decision');
      if (answer.decision) return undefined;
      // It may quote the arguments.
      const context = grant.capability.data === 'restricted' ? null : (answer.context ?? null);
      return { outcome: 'deny', message: DENIED, reason: { step: 'authzen', context } };
    } catch (error) {
      this.context.log.warn({ err: error }, 'the outside PDP failed, so a call was denied');
      return { outcome: 'deny', message: FAILED, reason: { step: 'authzen', error: 'it gave no usable answer' } };
    }
  }

  onModuleDestroy(): Promise<void> {
    return this.#dispatcher.close();
  }

  async #ask({ url, secret, timeout }: AuthzenSettings, id: string, evaluation: object): Promise<unknown> {
    const { statusCode, body } = await request(url, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'x-request-id': id,
        authorization: secret && `Bearer ${this.context.keys.get(secret)}`,
      },
      body: JSON.stringify(evaluation),
      dispatcher: this.#dispatcher,
      signal: AbortSignal.timeout(timeout),
    });
    if (statusCode === 200) return body.json();
    await body.dump();
    throw new Error(`it answered with HTTP ${statusCode}`);
  }
}

/** An AuthZEN Access Evaluation request. */
function evaluationOf({ id, nowMs, request, intent }: Hearing, { caller, capability, guard }: Grant): object {
  const { client, user, scopes } = caller;
  const { name, version, risk, data } = capability;
  return {
    subject: {
      type: user ? 'user' : 'client',
      id: user?.name ?? client,
      properties: { client, groups: user?.groups ?? [], scopes },
    },
    action: { name: request.method },
    resource: {
      type: 'capability',
      id: name,
      properties: { version, domain: guard.backend.domain, risk, data, arguments: intent.args },
    },
    context: { decision: id, time: new Date(nowMs).toISOString() },
  };
}
