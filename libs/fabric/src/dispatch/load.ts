import { BackendFailure } from '../adapters/failure.ts';

/** The calls and bytes in flight to one backend. Capping them makes a slow backend cost only its own callers. */
export class Load {
  bytes = 0;
  #calls = 0;
  #onIdle: (() => void) | undefined;

  constructor(
    readonly maxCalls: number,
    private readonly maxBytes: number,
  ) {}

  get isOverfull(): boolean {
    return this.bytes > this.maxBytes;
  }

  enter(): void {
    this.#calls++;
  }

  /** For a call that has entered, and has not been sent. */
  requireRoom(): void {
    if (this.#calls > this.maxCalls) {
      throw new BackendFailure('not_sent', `The backend is at its limit of ${this.maxCalls} calls in flight.`);
    }
    if (this.isOverfull) throw new BackendFailure('not_sent', 'The backend is at its limit of bytes in flight.');
  }

  leave(): void {
    if (--this.#calls === 0) this.#onIdle?.();
  }

  whenIdle(action: () => void): void {
    if (this.#calls === 0) action();
    else this.#onIdle = action;
  }
}
