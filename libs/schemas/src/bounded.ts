import type { Ajv, CodeOptions } from 'ajv';
import { compilePattern } from '#expressions';

/** Characters times the size of the pattern, which is the worst case of a linear engine. */
const MAX_MATCHING = 200_000_000;
/** The formats are checked by backtracking patterns, and no real address, date or URL is longer. */
const MAX_FORMATTED = 8192;
const MAX_EMAIL = 320;

export class TooCostly extends Error {}

let matchingLeft = 0;

/** Starts the allowance of one validation. */
export function resetAllowance(): void {
  matchingLeft = MAX_MATCHING;
}

export function spend(work: number): void {
  if ((matchingLeft -= work) < 0) throw new TooCostly();
}

export const linearRegExp: NonNullable<CodeOptions['regExp']> = Object.assign(
  (source: string) => {
    const pattern = compilePattern(source);
    const size = pattern.programSize();
    return { test: (text: string) => (spend(text.length * size), pattern.test(text)), toString: () => source };
  },
  { code: 'linearRegExp' },
);

export function withCheapFormats(ajv: Ajv): Ajv {
  for (const [name, format] of Object.entries(ajv.formats)) {
    const test = typeof format === 'object' && 'validate' in format ? format.validate : format;
    const isNumeric = typeof format === 'object' && 'type' in format && format.type === 'number';
    if (isNumeric || test === true || test === undefined || typeof test === 'string') continue;
    const fits = (text: string): boolean => (typeof test === 'function' ? !!test(text as never) : test.test(text));
    const limit = name === 'email' ? MAX_EMAIL : MAX_FORMATTED;
    ajv.addFormat(name, (text) => text.length <= limit && (spend(text.length * 100), fits(text)));
  }
  // Its pattern backtracks, and it is no part of JSON Schema.
  ajv.addFormat('url', (text) => URL.canParse(text));
  // Files are long, and its pattern overflows the stack on them.
  return ajv.addFormat('byte', (text) => text.length % 4 === 0 && !/[^A-Za-z0-9+/]/.test(text.replace(/==?$/, '')));
}
