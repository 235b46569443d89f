import { Decimal } from 'decimal.js';

/** A number that a double cannot hold, kept as its digits. `JSON.stringify` writes them back unchanged. */
export interface ExactNumber {
  readonly rawJSON: string;
}
export type Json = null | boolean | number | string | ExactNumber | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

const { rawJSON, isRawJSON } = JSON as unknown as {
  rawJSON: (text: string) => ExactNumber;
  isRawJSON: (value: unknown) => value is ExactNumber;
};

/** A double holds any 15 digits with an exponent of two, so only text with a longer number needs the slow reader. */
const LONG_NUMBER = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+[eE][+-]?\d{3})/;

/** Most text has neither of these, and V8 skips through it for them five times as fast, if the first is spelt out. */
const LONG_RUN = new RegExp('[\\d.]'.repeat(16));
const LONG_EXPONENT = /\d[eE][-+\d]\d\d/;

export const isExactNumber = isRawJSON;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !isRawJSON(value);
}

/** The number that a JSON literal spells: a double where that loses nothing. */
export function exactNumber(literal: string): number | ExactNumber {
  const value = Number(literal);
  const fits =
    Math.abs(value) <= Number.MAX_SAFE_INTEGER && (String(value) === literal || new Decimal(literal).eq(value));
  return fits ? value : rawJSON(literal);
}

/** `JSON.parse`, except that no digit of a number is lost. */
export function parseJson(text: string): Json {
  const hasLongNumber = (LONG_RUN.test(text) || LONG_EXPONENT.test(text)) && LONG_NUMBER.test(text);
  return JSON.parse(text, hasLongNumber ? keepDigits : undefined) as Json;
}

function keepDigits(_key: string, value: unknown, context?: { source: string }): unknown {
  return typeof value === 'number' && context ? exactNumber(context.source) : value;
}
