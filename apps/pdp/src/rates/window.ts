interface Slot {
  readonly openedAtMs: number;
  expiresAtMs: number;
  calls: number;
}

/** Calls that come within a fiftieth of the period share a slot, which bounds the memory of a window. */
const SLOTS = 50;

/** Counts the calls of the last `periodMs`. A call is never forgotten early. */
export class SlidingWindow {
  readonly #slots: Slot[] = [];
  #calls = 0;

  constructor(readonly periodMs: number) {}

  add(calls: number, nowMs: number): void {
    let last = this.#slots.at(-1);
    if (!last || nowMs - last.openedAtMs >= this.periodMs / SLOTS) {
      this.#slots.push((last = { openedAtMs: nowMs, expiresAtMs: 0, calls: 0 }));
    }
    last.expiresAtMs = nowMs + this.periodMs;
    last.calls += calls;
    this.#calls += calls;
  }

  count(nowMs: number): number {
    for (let first = this.#slots[0]; first && first.expiresAtMs <= nowMs; first = this.#slots[0]) {
      this.#calls -= first.calls;
      this.#slots.shift();
    }
    return this.#calls;
  }

  /** How long until the window holds fewer than `limit` calls. */
  msUntilBelow(limit: number, nowMs: number): number {
    let calls = this.count(nowMs);
    if (calls < limit) return 0;
    const freeing = this.#slots.find((slot) => (calls -= slot.calls) < limit);
    return freeing ? freeing.expiresAtMs - nowMs : this.periodMs;
  }
}
