/** Tells work that nobody waits for it any more. An AbortController costs too much to make for every call. */
export class Cancellation {
  cancelled = false;
  #listeners: (() => void)[] | undefined;
  #controller: AbortController | undefined;

  /** Runs `listener` on cancellation, or now if that has happened. */
  onCancel(listener: () => void): void {
    if (this.cancelled) listener();
    else (this.#listeners ??= []).push(listener);
  }

  cancel(): void {
    if (this.cancelled) return;
    this.cancelled = true;
    for (const listener of this.#listeners ?? []) listener();
  }

  /** The same, for libraries that take a signal. Made on first use. */
  get signal(): AbortSignal {
    if (!this.#controller) {
      const controller = (this.#controller = new AbortController());
      this.onCancel(() => controller.abort());
    }
    return this.#controller.signal;
  }
}
