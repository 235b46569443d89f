import type { Remark } from './finding.ts';

/**
 * A check that is run again only when it is given other objects, which makes checking a large catalog after a small
 * change cheap. It must read nothing but its arguments.
 */
export function remembered<Inputs extends [object, ...unknown[]]>(
  check: (...inputs: Inputs) => Iterable<Remark>,
): (...inputs: Inputs) => Remark[] {
  const memory = new Memory();
  return (...inputs) => memory.recall(inputs, () => check(...inputs));
}

export class Memory {
  readonly #runs = new WeakMap<object, { inputs: unknown[]; remarks: Remark[] }>();

  /** Failures are worked out afresh, since their wording can depend on more than the inputs. */
  recall(inputs: [object, ...unknown[]], check: () => Iterable<Remark>): Remark[] {
    const last = this.#runs.get(inputs[0]);
    const isSame = last?.inputs.length === inputs.length && last.inputs.every((input, at) => input === inputs[at]);
    if (isSame) return last.remarks;
    const remarks = [...check()];
    if (remarks.every(({ severity }) => severity === 'note')) this.#runs.set(inputs[0], { inputs, remarks });
    return remarks;
  }
}
