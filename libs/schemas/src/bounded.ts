import type { Ajv, CodeOptions } from 'ajv';
import { compilePattern } from '#expressions';
import type { JsonObject } from '#json';
import { mapSubschemas } from './subschemas.ts';

/** Counted in characters times the size of the pattern, which is the worst case of a linear engine. */
const MAX_WORK = 32_000_000;
const WORK_A_REFERENCE = 30;
const METER = 'x-mcpbus-meter';
/** The formats are checked by backtracking patterns, and no real address, date or URL is longer. */
const MAX_FORMATTED = 8192;
const MAX_EMAIL = 320;

export class TooCostly extends Error {}

let workLeft = 0;

/** Starts the allowance of one validation. */
export function resetAllowance(): void {
  workLeft = MAX_WORK;
}

export function spend(work: number): void {
  if ((workLeft -= work) < 0) throw new TooCostly();
}

export const linearRegExp: NonNullable<CodeOptions['regExp']> = Object.assign(
  (source: string) => {
    const pattern = compilePattern(source);
    const size = pattern.programSize();
    return { test: (text: string) => (spend(text.length * size), pattern.test(text)), toString: () => source };
  },
  { code: 'linearRegExp' },
);

/** Branches that refer back to their own schema can take time that doubles with each level of the value. */
export function metered(schema: JsonObject): JsonObject {
  const inner = mapSubschemas(schema, metered);
  return '$ref' in schema ? { ...inner, [METER]: true } : inner;
}

export function withBounds(ajv: Ajv): Ajv {
  ajv.addKeyword({ keyword: METER, before: '$ref', errors: false, validate: () => (spend(WORK_A_REFERENCE), true) });
  for (const [name, format] of Object.entries(ajv.formats)) {
    const test = typeof format === 'object' && 'validate' in format ? format.validate : format;
    const isNumeric = typeof format === 'object' && 'type' in format && format.type === 'number';
    if (isNumeric || test === true || test === undefined || typeof test === 'string') continue;
    const fits = (text: string): boolean => (typeof test === 'function' ? !!test(text as never) : test.test(text));
    const limit = name === 'email' ? MAX_EMAIL : MAX_FORMATTED;
    ajv.addFormat(name, (text) => text.length <= limit && (spend(text.length * 5), fits(text)));
  }
  // Its pattern backtracks, and it is no part of JSON Schema.
  ajv.addFormat('url', (text) => URL.canParse(text));
  // Files are long, and its pattern overflows the stack on them.
  return ajv.addFormat('byte', (text) => text.length % 4 === 0 && !/[^A-Za-z0-9+/]/.test(text.replace(/==?$/, '')));
}
