import { hash } from 'node:crypto';
import { Decimal } from 'decimal.js';
import { isExactNumber, isJsonObject } from './exact.ts';

/** One spelling for equal values: keys in order, and numbers by value. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map((item) => canonicalJson(item ?? null)).join(',')}]`;
  if (isExactNumber(value)) return new Decimal(value.rawJSON).toString();
  if (!isJsonObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`)
    .join(',')}}`;
}

/** The SHA-256 of a value's canonical form. */
export function digestOf(value: unknown): string {
  return hash('sha256', canonicalJson(value), 'base64url');
}
