import type { Capability } from '#documents';
import { type Json, type JsonObject, parseJson } from '#json';
import { validateInput } from '#schemas';
import type { Target } from '../../catalog/target.ts';
import type { Caller } from '../../credentials/credential.ts';
import { dispatch } from '../../dispatch/dispatch.ts';
import type { Unanswered } from '../../dispatch/outcome.ts';
import { dataOf, isError } from '../../results/finisher.ts';
import type { Answer, Attempt, BackendCall } from '../adapter.ts';
import { BackendFailure } from '../failure.ts';

export type FindTarget = (capability: string) => Target | undefined;

/** What a handler is given beside its arguments. */
export interface HandlerContext extends Caller {
  /** The same for every retry of a write. */
  readonly idempotencyKey: string | undefined;
  /** Aborts at the timeout, or when the caller of a read hangs up. */
  readonly signal: AbortSignal;
  /** Calls one of the capabilities under `uses`, for the same caller, and gives its result. Rejects with CallFailed. */
  call<Result = Json>(capability: string, args?: object): Promise<Result>;
  progress(progress: number, total?: number, message?: string): void;
}

/** A handler throws this to answer with an error, having changed nothing. The model reads the message. */
export class HandlerError extends Error {
  override readonly name = 'HandlerError';
}

/** A call that a handler made did not succeed. `error` means that the backend answered with one. */
export class CallFailed extends Error {
  override readonly name = 'CallFailed';

  constructor(
    readonly outcome: Unanswered['outcome'] | 'error',
    message: string,
  ) {
    super(message);
  }
}

export class CallContext implements HandlerContext {
  readonly client: string;
  readonly user: Caller['user'];
  readonly idempotencyKey: string | undefined;
  #writesBegun = 0;
  /** Writes that were made, may have been made, or are still on their way. */
  #changes = 0;

  constructor(
    private readonly capability: Capability,
    private readonly uses: readonly string[],
    private readonly find: FindTarget,
    private readonly outer: BackendCall,
    private readonly attempt: Attempt,
  ) {
    ({ client: this.client, user: this.user, idempotencyKey: this.idempotencyKey } = outer);
  }

  get signal(): AbortSignal {
    return this.attempt.cancellation.signal;
  }

  progress(progress: number, total?: number, message?: string): void {
    this.outer.conversation?.notify('notifications/progress', { progress, total, message } as JsonObject);
  }

  async call<Result = Json>(name: string, given: object = {}): Promise<Result> {
    const target = this.#usable(name);
    const argumentsJson = JSON.stringify(given);
    const args = parseJson(argumentsJson) as JsonObject;
    const problem = validateInput(target.capability.input, args);
    if (problem) throw new CallFailed('invalid', `${name} was given arguments that it does not take: ${problem}`);
    if (this.attempt.cancellation.cancelled) throw new CallFailed('unavailable', 'The call has been given up.');

    const { client, user } = this;
    const idempotencyKey = target.isWrite ? this.#beginWrite() : undefined;
    const call = { client, user, args, argumentsJson, idempotencyKey, exchangedToken: '' };
    const ending = await dispatch(target, call, this.attempt.cancellation);
    if (ending.outcome !== 'allow') {
      if (target.isWrite && ending.notSent) this.#changes--;
      throw new CallFailed(ending.outcome, ending.message);
    }
    const { answer } = ending;
    const data = answer.kind === 'value' && answer.text ? parseJson(answer.text) : dataOf(answer);
    if (!isError(answer)) return data as Result;
    if (target.isWrite) this.#changes--;
    throw new CallFailed('error', typeof data === 'string' ? data : JSON.stringify(data));
  }

  /** What the caller is told of an error that the handler let out. Work that is half done is `unknown`. */
  answerTo(error: unknown): Answer {
    if (error instanceof BackendFailure) throw error;
    if (error instanceof HandlerError) return { kind: 'error', text: error.message };
    if (!(error instanceof CallFailed) || this.#changes > 0) {
      throw new BackendFailure('no_answer', 'The handler failed before it had finished.', error);
    }
    if (error.outcome === 'unavailable')
      throw new BackendFailure('busy', 'A system that this needs is unavailable.', error);
    return { kind: 'error', text: error.message };
  }

  /** The PDP judged only the handler's own capability, so a handler reaches nothing undeclared, and nothing riskier. */
  #usable(name: string): Target {
    const target = this.uses.includes(name) ? this.find(name) : undefined;
    const own = this.capability;
    if (!target) throw new CallFailed('invalid', `${own.name} does not list ${name}, of its own domain, under "uses".`);
    if (target.link.backend.type === 'handler') throw new CallFailed('invalid', `${name} is a handler itself.`);
    if (target.capability.risk > own.risk)
      throw new CallFailed('invalid', `${name} has a higher risk than ${own.name}.`);
    if (target.isWrite && own.idempotent && !target.repeatable) {
      throw new CallFailed('invalid', `${own.name} is idempotent, and so may be retried, but ${name} is not.`);
    }
    return target;
  }

  #beginWrite(): string | undefined {
    this.#changes++;
    this.#writesBegun++;
    return this.idempotencyKey && `${this.idempotencyKey}.${this.#writesBegun}`;
  }
}
