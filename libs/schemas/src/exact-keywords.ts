import type { Ajv, AnySchemaObject, FuncKeywordDefinition } from 'ajv';
import type { DataValidationCxt } from 'ajv/dist/types/index.js';
import { Decimal } from 'decimal.js';
import { canonicalJson, isExactNumber, isJsonObject, type ExactNumber, type Json } from '#json';
import { spend } from './bounded.ts';

const Wide = Decimal.clone({ precision: 1000 });
const MAX_DIGITS = 400;

/** What a validator is called on: the value with all its digits, where it had to be given one with fewer. */
export interface Original {
  value?: Json;
}

/**
 * The value with doubles in place of long numbers, since the validator knows no others. It is the same value if
 * there are none. A fraction stays a fraction, so that `type: integer` is still right.
 */
export function approximate(value: Json): Json {
  if (typeof value !== 'object' || value === null) return value;
  if (isExactNumber(value)) {
    const double = Math.max(-Number.MAX_VALUE, Math.min(Number(value.rawJSON), Number.MAX_VALUE));
    return Number.isInteger(double) && !new Wide(value.rawJSON).isInteger() ? 0.5 : double;
  }
  if (!holdsExactNumber(value)) return value;
  if (Array.isArray(value)) return value.map(approximate);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, approximate(item)]));
}

function holdsExactNumber(value: Json): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return isExactNumber(value) || (Array.isArray(value) ? value : Object.values(value)).some(holdsExactNumber);
}

type Numeric = number | ExactNumber;
const decimalOf = (value: Numeric): Decimal => new Wide(isExactNumber(value) ? value.rawJSON : value);
const compare = (a: Numeric, b: Numeric): number =>
  typeof a === 'number' && typeof b === 'number' ? a - b : decimalOf(a).cmp(decimalOf(b));

function isMultiple(value: Numeric, step: Numeric): boolean {
  const decimal = decimalOf(value);
  spend(100);
  return Math.abs(decimal.e) < MAX_DIGITS && decimal.sd() < MAX_DIGITS && decimal.mod(decimalOf(step)).isZero();
}

function oneOf(allowed: Json[]): (value: Json) => boolean {
  const spellings = new Set(allowed.map(canonicalJson));
  return (value) => spellings.has(canonicalJson(value));
}

function keyword<Limit, Value>(
  name: string,
  type: 'number' | 'array' | undefined,
  demand: (limit: Limit) => string,
  prepare: (limit: Limit) => (value: Value) => boolean,
): FuncKeywordDefinition {
  return {
    keyword: name,
    type,
    errors: false,
    error: { message: ({ schema }) => demand(schema as Limit) },
    compile(limit: Limit, _parent: AnySchemaObject) {
      const holds = prepare(limit);
      return function (this: Original, data: Json, context?: DataValidationCxt): boolean {
        // A property's name, under `propertyNames`, has the path of its object.
        const exact =
          this.value === undefined || typeof data === 'string' ? data : at(this.value, context!.instancePath);
        return holds(exact as Value);
      };
    },
  };
}

function at(value: Json, pointer: string): Json {
  return segmentsOf(pointer).reduce<Json>(
    (parent, key) => (isJsonObject(parent) ? parent[key]! : (parent as Json[])[Number(key)]!),
    value,
  );
}

export function segmentsOf(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((segment) => segment.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function bound(name: string, words: string, holds: (order: number) => boolean): FuncKeywordDefinition {
  return keyword<Numeric, Numeric>(
    name,
    'number',
    (limit) => `must be ${words} ${JSON.stringify(limit)}`,
    (limit) => (value) => holds(compare(value, limit)),
  );
}

const KEYWORDS = [
  bound('minimum', 'at least', (order) => order >= 0),
  bound('maximum', 'at most', (order) => order <= 0),
  bound('exclusiveMinimum', 'more than', (order) => order > 0),
  bound('exclusiveMaximum', 'less than', (order) => order < 0),
  keyword<Numeric, Numeric>(
    'multipleOf',
    'number',
    (step) => `must be a multiple of ${JSON.stringify(step)}`,
    (step) => (value) => isMultiple(value, step),
  ),
  keyword<Json, Json>(
    'const',
    undefined,
    (only) => `must be ${JSON.stringify(only)}`,
    (only) => oneOf([only]),
  ),
  keyword<Json[], Json>('enum', undefined, (allowed) => `must be one of ${JSON.stringify(allowed)}`, oneOf),
  // The validator's own compares every pair of items.
  keyword<boolean, Json[]>(
    'uniqueItems',
    'array',
    () => 'must not repeat an item',
    (unique) => (items) => !unique || new Set(items.map(canonicalJson)).size === items.length,
  ),
];

/** Replaces the keywords that compare values with ones that compare every digit. */
export function withExactKeywords(ajv: Ajv): Ajv {
  for (const definition of KEYWORDS) ajv.removeKeyword(definition.keyword as string).addKeyword(definition);
  return ajv;
}
