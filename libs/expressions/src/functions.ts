import { parseJson } from '#json';
import { emailDomain, urlHost } from './addresses.ts';
import { formatDate, inZone, isoDate, parseTimestamp, timeOfDay } from './dates.ts';
import { ExpressionError } from './errors.ts';
import { spend, spendOn } from './meter.ts';
import { calculate, fromDecimal, isNumeric, parseNumber, toDecimal, type Numeric } from './numbers.ts';
import { compilePattern } from './patterns.ts';
import { standard, STANDARD_FUNCTIONS } from './standard.ts';
import { keysOf, Maybe, toJson, typeName } from './values.ts';

type Implementation = (...operands: never[]) => unknown;

const STEPS_AN_ADDRESS = 50;
const MAX_DURATION_TEXT = 40;
const standardDuration = standard('duration()', 'duration(a0)');
const truncate = (value: Numeric): Numeric => fromDecimal(toDecimal(value).trunc());

/**
 * The bus's own functions, and those of CEL's that must keep every digit or bound their work, by the types of their
 * operands. A receiver counts as the first: `a.f(b)` is `f(a, b)`.
 */
const OWN: Record<string, Implementation> = {
  'emailDomain(string): string': (address: string) => (spend(STEPS_AN_ADDRESS), emailDomain(address)),
  'urlHost(string): string': (url: string) => (spend(STEPS_AN_ADDRESS + url.length), urlHost(url)),
  'timeOfDay(timestamp, string): string': timeOfDay,
  'isoDate(string, string): string': isoDate,
  'isoDate(null, string): string': isoDate,
  'formatDate(string, string): string': formatDate,
  'sum(list): number': sum,
  'round(number, number): number': (value: Numeric, places: number) => fromDecimal(toDecimal(value).toDP(places)),
  'replace(string, string, string): string': (text: string, old: string, by: string) => join(split(text, old), by),

  'matches(string, string): boolean': matches,
  'contains(string, string): boolean': (text: string, part: string) => text.includes(part),
  'startsWith(string, string): boolean': (text: string, part: string) => text.startsWith(part),
  'endsWith(string, string): boolean': (text: string, part: string) => text.endsWith(part),
  'lowerAscii(string): string': (text: string) => changeAscii(text, /[A-Z]+/g, (run) => run.toLowerCase()),
  'upperAscii(string): string': (text: string) => changeAscii(text, /[a-z]+/g, (run) => run.toUpperCase()),
  'split(string, string): list': split,
  'join(list): string': join,
  'join(list, string): string': join,
  'size(list): number': (list: unknown[]) => list.length,
  'size(map): number': (map: Record<string, unknown>) => keysOf(map).length,
  'int(number): number': truncate,
  'int(string): number': (text: string) => parseNumber(/^[+-]?\d+$/.test(text) ? text : ''),
  'double(number): number': (value: Numeric) => value,
  'double(string): number': parseNumber,
  'string(number): string': (value: Numeric) => toDecimal(value).toFixed(),
  'string(timestamp): string': toJson,
  'timestamp(string): timestamp': parseTimestamp,
  'duration(string): duration': (text: string) => standardDuration(text.length > MAX_DURATION_TEXT ? '' : text),
  'json(bytes): any': (bytes: Uint8Array) => (spend(bytes.length), parseJson(Buffer.from(bytes).toString())),
  'dyn(any): any': (value: unknown) => value,
  'hasValue(optional): boolean': ({ value }: Maybe) => value !== undefined,
  'value(optional): any': ({ value }: Maybe) => (value === undefined ? fail('an optional value is absent') : value),
  'or(optional, optional): any': (first: Maybe, second: Maybe) => (first.value === undefined ? second : first),
  'orValue(optional, any): any': ({ value }: Maybe, other: unknown) => (value === undefined ? other : value),
  'of(any, any): any': (_: unknown, value: unknown) => new Maybe(value),
  'none(any): any': () => new Maybe(),
};

export interface Signature {
  name: string;
  operands: string[];
  returns: string;
  run?: Implementation;
}

const STANDARD_TYPES: Record<string, string> = {
  ...Object.fromEntries(['int', 'uint', 'double'].map((type) => [type, 'number'])),
  ...Object.fromEntries(['string', 'bytes', 'list', 'map'].map((type) => [type, type])),
  bool: 'boolean',
  'google.protobuf.Timestamp': 'timestamp',
  'google.protobuf.Duration': 'duration',
};
const fromStandardType = (type: string): string => STANDARD_TYPES[type.replace(/<.*/, '')] ?? 'any';

/** Every function by name, the bus's own forms first. */
export const SIGNATURES: ReadonlyMap<string, Signature[]> = Map.groupBy(
  [
    ...Object.entries(OWN).map(([signature, run]): Signature => {
      const [, name, operands, returns] = /^(\w+)\((.*)\): (\w+)$/.exec(signature)!;
      return { name: name!, operands: operands!.split(', '), returns: returns!, run };
    }),
    ...STANDARD_FUNCTIONS.map(({ name, receiverType, params, returnType }): Signature => {
      const operands = [...(receiverType ? [receiverType] : []), ...params.map(({ type }) => type)];
      return { name, operands: operands.map(fromStandardType), returns: fromStandardType(returnType) };
    }),
  ],
  ({ name }) => name,
);

export function functionNamed(name: string, count: number): (operands: unknown[]) => unknown {
  const signatures = SIGNATURES.get(name)?.filter(({ operands }) => operands.length === count);
  if (!signatures) fail(`there is no function ${name}()`);
  if (signatures.length === 0) fail(`${name}() is given the wrong number of values`);
  const own = signatures.filter(({ run }) => run);
  const otherwise = standardFunction(name, count);
  return (operands) => {
    const fits = (type: string, index: number): boolean => type === 'any' || type === typeName(operands[index]);
    const found = own.find((signature) => signature.operands.every(fits));
    if (!found) return otherwise(...operands);
    for (const operand of operands) if (typeof operand === 'string') spendOn(operand);
    return found.run!(...(operands as never[]));
  };
}

function standardFunction(name: string, count: number): (...operands: unknown[]) => unknown {
  if (name.startsWith('get') && count === 2) {
    // The library reads a zone through the machine's own, which is an hour out when that one changes its clocks.
    const inUtc = standardFunction(name, 1);
    return (time, zone) => inUtc(time instanceof Date && typeof zone === 'string' ? inZone(time, zone) : null);
  }
  const operands = Array.from({ length: count }, (_, index) => `a${index}`);
  const forms = STANDARD_FUNCTIONS.filter((known) => known.name === name);
  const isGlobal = forms.some(({ receiverType, params }) => !receiverType && params.length === count);
  return standard(`${name}()`, isGlobal ? `${name}(${operands.join()})` : `a0.${name}(${operands.slice(1).join()})`);
}

function matches(text: string, source: string): boolean {
  const pattern = compilePattern(source);
  spend(((text.length + 20) * pattern.programSize()) / 6);
  return pattern.test(text);
}

function sum(list: unknown[]): Numeric {
  spendOn(list);
  if (!list.every(isNumeric)) fail('sum() needs a list of numbers');
  return list.reduce((total, item) => calculate('+', total, item), 0);
}

function split(text: string, separator: string): string[] {
  const parts = text.split(separator);
  spendOn(parts);
  return parts;
}

function join(list: unknown[], separator = ''): string {
  if (!list.every((item) => typeof item === 'string')) fail('join() needs a list of strings');
  for (const item of list) spend(1 + (item.length + separator.length) / 32);
  return list.join(separator);
}

/** Only ASCII changes: the Kelvin sign must not turn into a "k". */
function changeAscii(text: string, letters: RegExp, change: (run: string) => string): string {
  spend(text.length / 2);
  return text.replace(letters, change);
}

function fail(message: string): never {
  throw new ExpressionError(message);
}
