import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { PdpService, Standing } from '#proto/pdp/v1/pdp';
import { ServiceContext } from '#service';
import { gatewaySettings } from '../../settings.ts';
import type { Wishes } from '../calls/audience.ts';
import type { McpRequest } from '../request.ts';
import { HeldCall, KEEP_MS } from './held-call.ts';

/** Who comes back for a held call. */
export interface Claim {
  readonly handle: string;
  readonly owner: string;
  readonly caller: McpRequest['caller'];
}

const MAX_KEPT_BYTES = 256 * 2 ** 20;
/** A call that waits for answers holds a place at its backend, so one caller cannot leave many behind. */
const MAX_UNANSWERED = 32;

/** The calls that this replica holds, and the answers that wait to be fetched. */
@Injectable()
export class HeldCalls {
  readonly #running = new Map<string, HeldCall>();
  readonly #ended = new LRUCache<string, HeldCall>({
    ttl: KEEP_MS,
    ttlAutopurge: true,
    maxSize: MAX_KEPT_BYTES,
    sizeCalculation: ({ end }) => 4096 + (end && 'text' in end ? end.text.length : 0),
  });
  readonly #byOwner = new Map<string, Set<HeldCall>>();
  readonly #taskAfterMs: number;

  constructor(private readonly context: ServiceContext) {
    this.#taskAfterMs = context.config.get(gatewaySettings).taskAfter;
  }

  hold(request: McpRequest, wishes: Wishes | undefined, mayBeTask: boolean): HeldCall {
    const call = this.keep(new HeldCall(randomUUID(), request, wishes));
    call.answerOn(request);
    if (mayBeTask) setTimeout(() => call.becomeTask(), this.#taskAfterMs).unref();
    return call;
  }

  keep(call: HeldCall): HeldCall {
    const own = this.#byOwner.get(call.owner) ?? new Set();
    if (own.size >= MAX_UNANSWERED) {
      const unanswered = [...own].filter(({ questions }) => questions.size > 0);
      for (const oldest of unanswered.slice(0, 1 - MAX_UNANSWERED)) oldest.questions.abandon();
    }
    this.#byOwner.set(call.owner, own.add(call));
    this.#running.set(call.handle, call);
    call.onEnd = (unfetched) => {
      this.#running.delete(call.handle);
      if (own.delete(call) && own.size === 0) this.#byOwner.delete(call.owner);
      if (unfetched) this.#ended.set(call.handle, call);
    };
    return call;
  }

  forget({ handle }: HeldCall): void {
    this.#ended.delete(handle);
  }

  /** The call, if it is held here, is theirs, and is of something that they may still see. */
  async find({ handle, owner, caller }: Claim): Promise<HeldCall | undefined> {
    const call = this.#running.get(handle) ?? this.#ended.get(handle);
    if (call?.owner !== owner) return undefined;
    const { standing, visible } = await this.context.peers.client(PdpService).sees({ caller, ...call.subject });
    // The bus's own tools are in no catalog.
    if (visible || (standing === Standing.KNOWN && call.subject.name.startsWith('bus_'))) return call;
    call.hangUp.cancel();
    return undefined;
  }

  /** At shutdown nobody can come back with answers. */
  abandonQuestions(): void {
    for (const call of this.#running.values()) call.questions.abandon();
  }
}
