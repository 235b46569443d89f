import { isUtf8 } from 'node:buffer';
import { Decimal } from 'decimal.js';
import { isExactNumber, type Json, type JsonObject } from '#json';
import { mirrorsOf, valueAt } from '#mirrors';
import { oncePer } from '../once.ts';

const ENCODED = /^=\?base64\?(.*)\?=$/s;
const DECIMAL = /^-?\d+(\.\d+)?$/;

const mirrorsIn = oncePer((schema: JsonObject) => mirrorsOf(schema));

/** What is wrong, if a header does not say what the body does. */
export function mirrorProblem(schema: JsonObject, args: JsonObject, mirroredJson: string): string | undefined {
  const mirrors = mirrorsIn(schema);
  if (mirrors.length === 0) return undefined;
  const headers = new Map(Object.entries(JSON.parse(mirroredJson) as Record<string, string>));
  const wrong = mirrors.find(({ header, path }) => !agree(headers.get(header.toLowerCase()), valueAt(args, path)));
  return wrong && `The Mcp-Param-${wrong.header} header does not match the argument ${wrong.path.join('.')}.`;
}

function agree(header: string | undefined, value: Json): boolean {
  // A client sends no header for a number that a double cannot hold.
  if (header === undefined) return value === null || isExactNumber(value);
  const text = decode(header);
  if (text === undefined) return false;
  if (typeof value === 'string' || typeof value === 'boolean') return text === String(value);
  if (typeof value !== 'number' && !isExactNumber(value)) return false;
  const literal = JSON.stringify(value);
  return text === literal || (DECIMAL.test(text) && new Decimal(text).eq(literal));
}

function decode(header: string): string | undefined {
  const base64 = ENCODED.exec(header)?.[1];
  if (base64 === undefined) return header;
  const bytes = Buffer.from(base64, 'base64');
  return bytes.toString('base64') === base64 && isUtf8(bytes) ? bytes.toString() : undefined;
}
