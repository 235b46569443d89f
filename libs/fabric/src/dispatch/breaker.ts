import { BackendFailure } from '../adapters/failure.ts';

/** Rests a capability that keeps failing. After each rest one call is let through, and an answer ends the resting. */
export class Breaker {
  #failures = 0;
  #restsUntilMs = 0;

  constructor(
    private readonly maxFailures: number,
    private readonly restMs: number,
  ) {}

  requireClosed(): void {
    if (this.#failures < this.maxFailures) return;
    if (Date.now() < this.#restsUntilMs) {
      throw new BackendFailure('not_sent', 'The backend has failed again and again, so calls to it are paused.');
    }
    this.#restsUntilMs = Date.now() + this.restMs;
  }

  answered(): void {
    this.#failures = 0;
  }

  failed(): void {
    if (++this.#failures === this.maxFailures) this.#restsUntilMs = Date.now() + this.restMs;
  }
}
