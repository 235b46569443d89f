import { hash } from 'node:crypto';

/** The same seed gives the same choices. */
export class Random {
  #drawn = 0;

  constructor(private readonly seed: string) {}

  /** A whole number from `min` to `max`. */
  between(min: number, max: number): number {
    return min + (hash('sha256', `${this.seed} ${this.#drawn++}`, 'buffer').readUInt32BE() % (max - min + 1));
  }

  oneIn(count: number): boolean {
    return this.between(1, count) === 1;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)]!;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.map(() => left.splice(this.between(0, left.length - 1), 1)[0]!);
  }
}
