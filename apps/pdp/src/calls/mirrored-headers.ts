import { isUtf8 } from 'node:buffer';
import { Decimal } from 'decimal.js';
import { isExactNumber, isJsonObject, type Json, type JsonObject } from '#json';
import { oncePer } from '../once.ts';

/** An argument that a 2026-07-28 client repeats in `Mcp-Param-<header>`, for proxies to route by. */
interface Mirror {
  readonly header: string;
  readonly path: readonly string[];
}

const ENCODED = /^=\?base64\?(.*)\?=$/s;
const DECIMAL = /^-?\d+(\.\d+)?$/;

const mirrorsOf = oncePer((schema: JsonObject) => mirrorsIn(schema, []));

/** The properties marked `x-mcp-header`. The protocol allows it only along a chain of `properties`. */
function mirrorsIn(schema: Json | undefined, path: string[]): Mirror[] {
  if (!isJsonObject(schema)) return [];
  const { 'x-mcp-header': header, properties } = schema;
  const nested = Object.entries(isJsonObject(properties) ? properties : {}).flatMap(([name, property]) =>
    mirrorsIn(property, [...path, name]),
  );
  return typeof header === 'string' && path.length > 0 ? [{ header, path }, ...nested] : nested;
}

/** What is wrong, if a header does not say what the body does. */
export function mirrorProblem(schema: JsonObject, args: JsonObject, mirroredJson: string): string | undefined {
  const mirrors = mirrorsOf(schema);
  if (mirrors.length === 0) return undefined;
  const headers = new Map(Object.entries(JSON.parse(mirroredJson) as Record<string, string>));
  const wrong = mirrors.find(({ header, path }) => !agree(headers.get(header.toLowerCase()), valueAt(args, path)));
  return wrong && `The Mcp-Param-${wrong.header} header does not match the argument ${wrong.path.join('.')}.`;
}

function valueAt(args: JsonObject, path: readonly string[]): Json {
  const step = (value: Json, name: string): Json =>
    isJsonObject(value) && Object.hasOwn(value, name) ? (value[name] ?? null) : null;
  return path.reduce(step, args);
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
