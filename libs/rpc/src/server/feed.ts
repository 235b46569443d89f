import type { Cancellation } from '../cancellation.ts';

/** The latest value of something, for streaming to any number of followers. A slow one skips to the newest. */
export class Feed<T> {
  #latest: { value: T } | undefined;
  readonly #waiting = new Set<() => void>();

  get value(): T | undefined {
    return this.#latest?.value;
  }

  publish(value: T): void {
    this.#latest = { value };
    for (const wake of this.#waiting) wake();
  }

  /** Yields the current value, if there is one, and then each later one, until `until` is cancelled. */
  async *follow(until: Cancellation): AsyncGenerator<T> {
    let seen: { value: T } | undefined;
    let resume: (() => void) | undefined;
    const wake = (): void => resume?.();
    this.#waiting.add(wake);
    until.onCancel(wake);
    try {
      while (!until.cancelled) {
        if (this.#latest && this.#latest !== seen) yield (seen = this.#latest).value;
        else await new Promise<void>((resolve) => (resume = resolve));
      }
    } finally {
      this.#waiting.delete(wake);
    }
  }
}
