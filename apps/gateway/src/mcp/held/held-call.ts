import { setTimeout as sleep } from 'node:timers/promises';
import { digestOf, isJsonObject, type JsonObject } from '#json';
import { Cancellation } from '#rpc';
import { type Audience, passOn, type Wishes } from '../calls/audience.ts';
import type { McpError } from '../errors.ts';
import type { Message } from '../message.ts';
import { type Delivery, type Members, membersOf } from '../reply.ts';
import { type McpRequest, ownerOf } from '../request.ts';
import { OpenQuestions } from './open-questions.ts';
import { type Stop, stopOf } from './stop.ts';

/** How long an answer is kept for its caller to fetch. */
export const KEEP_MS = 600_000;
const POLL_INTERVAL_MS = 500;
/** An answer that is not fetched within this time counts as undelivered, so that a repeat of a write is given it. */
const FETCH_WITHIN_MS = 3000;
const MAX_NOTICES = 256;

/** What a later round must repeat. */
export function digestOfCall({ method, params }: Message): string {
  return digestOf([method, params.name, params.uri, params.arguments ?? {}]);
}

/** A call that can outlive its request: to wait for the caller's answers, or as a task. It is still one call. */
export class HeldCall implements Audience {
  readonly hangUp = new Cancellation();
  readonly questions = new OpenQuestions();
  readonly owner: string;
  readonly digest: string;
  /** What the caller must still be able to see, to go on with it. */
  readonly subject: { readonly method: string; readonly name: string };
  isTask = false;
  end: Stop | undefined;
  /** Called when the call has ended, with whether its end is yet to be fetched. */
  onEnd: ((unfetched: boolean) => void) | undefined;
  /** The request that waits for the first answer, until that is sent. */
  #first: McpRequest | undefined;
  #round = 0;
  #notices: string[] = [];
  #change = Promise.withResolvers<void>();
  readonly #fetched = Promise.withResolvers<number>();
  readonly #createdAt = new Date();
  #updatedAt = this.#createdAt;

  constructor(
    readonly handle: string,
    request: McpRequest,
    public wishes: Wishes | undefined,
  ) {
    const { method, params } = request.message;
    const { name = params.uri, arguments: args } = params;
    this.owner = ownerOf(request);
    this.digest = digestOfCall(request.message);
    this.subject = { method, name: (name === 'bus_call' && isJsonObject(args) ? args.name : name) as string };
    this.hangUp.onCancel(() => this.questions.abandon());
  }

  /** The first answer goes to this request, unless something else has to be said first. */
  answerOn(request: McpRequest): void {
    this.#first = request;
    request.reply.hangUp.onCancel(() => this.hangUp.cancel());
  }

  notify(noticeJson: string): void {
    if (this.#first) return passOn(this.#first, noticeJson);
    if (this.isTask || this.#notices.length >= MAX_NOTICES) return;
    this.#notices.push(noticeJson);
    this.#changed();
  }

  async ask(requests: JsonObject): Promise<JsonObject | undefined> {
    if (this.hangUp.cancelled) return undefined;
    const responses = this.questions.add(requests);
    // A client may know the questions, and have sent its answers with the call.
    this.questions.answer((this.#first?.message.params.inputResponses ?? {}) as JsonObject);
    if (this.questions.size > 0) this.#takeFirst()?.reply.result(this.#inputRequired());
    this.#changed();
    return responses;
  }

  deliver(answer: Members | McpError): Delivery {
    const first = this.#takeFirst();
    this.questions.abandon();
    if (!first) this.end = stopOf(answer);
    this.#changed();
    this.onEnd?.(!first);
    return first?.reply.deliver(answer) ?? (() => Promise.race([this.#fetched.promise, sleep(FETCH_WITHIN_MS, 0)]));
  }

  becomeTask(): void {
    const first = this.#takeFirst();
    this.isTask ||= first !== undefined;
    first?.reply.result(membersOf(this.#task('working'), 'task'));
  }

  /** Waits for something to tell a later round: notices, more questions, or the end. */
  async next(hangUp: Cancellation): Promise<{ notices: string[]; stop?: Stop | undefined }> {
    while (!this.end && this.questions.size === 0 && this.#notices.length === 0) await this.#change.promise;
    if (hangUp.cancelled) return { notices: [], stop: { text: '' } };
    const stop = this.#fetchEnd() ?? (this.questions.size > 0 ? stopOf(this.#inputRequired()) : undefined);
    return { notices: this.#notices.splice(0), stop };
  }

  /** The members of the answer to `tasks/get`. A write that is cancelled runs on, and so ends as it would have. */
  describeTask(): string {
    const end = this.#fetchEnd();
    if (!end) {
      const waits = this.questions.size > 0;
      const task = this.#task(waits ? 'input_required' : 'working');
      return membersOf(waits ? { ...task, inputRequests: this.questions.requests } : task).text;
    }
    if (!('text' in end)) return membersOf({ ...this.#task('failed'), error: end.error }).text;
    if (end.text === '') return membersOf(this.#task('cancelled')).text;
    return `${membersOf(this.#task('completed')).text},"result":{"resultType":"complete",${end.text}}`;
  }

  #task(status: string): object {
    return {
      taskId: this.handle,
      status,
      createdAt: this.#createdAt.toISOString(),
      lastUpdatedAt: this.#updatedAt.toISOString(),
      ttlMs: (this.end ? this.#updatedAt.getTime() : Date.now()) - this.#createdAt.getTime() + KEEP_MS,
      pollIntervalMs: POLL_INTERVAL_MS,
    };
  }

  #inputRequired(): Members {
    const requestState = `${this.handle}.${++this.#round}`;
    return membersOf({ inputRequests: this.questions.requests, requestState }, 'input_required');
  }

  #fetchEnd(): Stop | undefined {
    if (this.end) this.#fetched.resolve(Date.now());
    return this.end;
  }

  #takeFirst(): McpRequest | undefined {
    const first = this.#first;
    this.#first = undefined;
    return first;
  }

  #changed(): void {
    this.#updatedAt = new Date();
    this.#change.resolve();
    this.#change = Promise.withResolvers();
  }
}
