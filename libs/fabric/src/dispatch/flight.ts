import { Cancellation } from '#rpc';
import type { Attempt } from '../adapters/adapter.ts';
import { BackendFailure } from '../adapters/failure.ts';
import type { Target } from '../catalog/target.ts';
import { type Credential, NO_CREDENTIAL } from '../credentials/credential.ts';

/** One call on its way, through all its attempts: its clock, and its share of the backend's load. */
export class Flight implements Attempt {
  credential: Credential = NO_CREDENTIAL;
  readonly cancellation = new Cancellation();
  deadlineMs: number;
  timedOut = false;
  /** False only while there is proof that no attempt reached the backend. */
  maybeSent = false;
  #timer: NodeJS.Timeout;
  #received = 0;
  #pauses = 0;
  #pausedAtMs = 0;
  #landed = false;

  constructor(
    readonly target: Target,
    private readonly requestBytes: number,
  ) {
    this.deadlineMs = Date.now() + target.timeoutMs;
    this.#timer = setTimeout(expire, target.timeoutMs, this);
    target.link.load.enter();
    target.link.load.bytes += requestBytes;
  }

  count(bytes: number): void {
    if (this.#landed) return;
    const { load, limits } = this.target.link;
    load.bytes += bytes;
    if ((this.#received += bytes) > limits.result) throw BackendFailure.tooLarge(limits.result);
    // The answer to a write is never dropped for want of room: nobody would know how the write had ended.
    if (load.isOverfull && !this.target.isWrite) {
      throw new BackendFailure('busy', 'The backend is at its limit of bytes in flight.');
    }
  }

  /** Forgets what an attempt received. */
  discard(): void {
    this.target.link.load.bytes -= this.#received;
    this.#received = 0;
  }

  /** Stops the clock while the backend waits for the caller. */
  async pausedFor<T>(waiting: Promise<T>): Promise<T> {
    if (this.#pauses++ === 0) this.#pausedAtMs = Date.now();
    clearTimeout(this.#timer);
    try {
      return await waiting;
    } finally {
      if (--this.#pauses === 0 && !this.#landed) {
        this.deadlineMs += Date.now() - this.#pausedAtMs;
        this.#timer = setTimeout(expire, Math.max(0, this.deadlineMs - Date.now()), this);
      }
    }
  }

  land(): void {
    this.#landed = true;
    clearTimeout(this.#timer);
    this.discard();
    this.target.link.load.bytes -= this.requestBytes;
    this.target.link.load.leave();
  }
}

function expire(flight: Flight): void {
  flight.timedOut = true;
  flight.cancellation.cancel();
}
