import { Duration } from '@marcbachmann/cel-js/evaluator';
import { isExactNumber, type Json } from '#json';
import { ExpressionError } from './errors.ts';
import { spend, spendOn } from './meter.ts';
import { compareNumbers, isNumeric } from './numbers.ts';

/** What `a.?b` gives: a value that may be absent. */
export class Maybe {
  constructor(readonly value?: unknown) {}
}

export function isMap(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null || isExactNumber(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export function keysOf(map: Record<string, unknown>): string[] {
  const keys = Object.keys(map);
  spend(keys.length * 4);
  return keys;
}

/** A field of a map or an item of a list, if it is there. Nothing inherited counts. */
export function memberOf(container: unknown, key: unknown): unknown {
  if (Array.isArray(container)) return typeof key === 'number' ? container[key] : undefined;
  if (!isMap(container) || typeof key === 'object') return undefined;
  spendOn(key);
  return Object.hasOwn(container, key as string) ? container[key as string] : undefined;
}

export function typeName(value: unknown): string {
  if (value === null) return 'null';
  if (isNumeric(value)) return 'number';
  if (Array.isArray(value)) return 'list';
  if (isMap(value)) return 'map';
  if (value instanceof Date) return 'timestamp';
  if (value instanceof Duration) return 'duration';
  if (value instanceof Uint8Array) return 'bytes';
  return value instanceof Maybe ? 'optional' : typeof value;
}

export function equal(a: unknown, b: unknown): boolean {
  spend(1);
  spendOn(a);
  if (a === b) return true;
  if (isNumeric(a)) return isNumeric(b) && compareNumbers(a, b) === 0;
  if (typeof a !== 'object' || typeName(a) !== typeName(b)) return false;
  if (Array.isArray(a) || a instanceof Uint8Array) {
    const other = b as unknown[];
    return a.length === other.length && a.every((item: unknown, index: number) => equal(item, other[index]));
  }
  if (a instanceof Maybe) return equal(a.value, (b as Maybe).value);
  if (!isMap(a) || !isMap(b)) return a!.valueOf() === b!.valueOf();
  const keys = keysOf(a);
  return keys.length === keysOf(b).length && keys.every((key) => equal(a[key], memberOf(b, key)));
}

/** A value as JSON. What is absent gives undefined, and is left out of a map or list. */
export function toJson(value: unknown): Json | undefined {
  spend(1);
  if (typeof value !== 'object' || value === null || isExactNumber(value)) {
    spendOn(isExactNumber(value) ? value.rawJSON : value);
    return value as Json | undefined;
  }
  if (Array.isArray(value)) return value.map(toJson).filter((item) => item !== undefined);
  if (isMap(value)) {
    const entries = Object.entries(value).map(([key, item]) => [toJson(key), toJson(item)]);
    return Object.fromEntries(entries.filter(([, item]) => item !== undefined)) as Json;
  }
  if (value instanceof Maybe) return toJson(value.value);
  if (value instanceof Date) return value.toISOString().replace('.000Z', 'Z');
  if (value instanceof Duration) return value.toString();
  if (value instanceof Uint8Array) return toJson(Buffer.from(value).toString('base64'));
  throw new ExpressionError('its value cannot be written as JSON');
}
