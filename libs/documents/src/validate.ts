import type { z } from 'zod';
import { exceedsDepth, isJsonObject } from '#json';
import type { Path } from './fields.ts';
import { kinds, type Document, type Kind } from './kinds/index.ts';
import { didYouMean } from './nearest.ts';

export const MAX_DEPTH = 64;

/** What is wrong at one place in a document. */
export interface Flaw {
  path: Path;
  message: string;
}

export type Validation = { document: Document; flaws?: undefined } | { document?: undefined; flaws: Flaw[] };

const TYPE_NAMES: Record<string, string> = {
  string: 'text (quotes make it so)',
  array: 'a list',
  object: 'a map of keys and values',
  record: 'a map of keys and values',
  boolean: 'true or false',
  number: 'a number',
  int: 'a whole number',
};

/** Checks one document's shape and fills in its defaults. What comes out validates again unchanged. */
export function validateDocument(value: unknown): Validation {
  if (!isJsonObject(value)) return flawed([], 'a document must be a map with a "kind"');
  if (exceedsDepth(value, MAX_DEPTH)) return flawed([], `the document nests deeper than the limit of ${MAX_DEPTH}`);
  if (typeof value.kind !== 'string' || !Object.hasOwn(kinds, value.kind)) {
    return flawed(['kind'], `kind: ${choice(value.kind, Object.keys(kinds))}`);
  }
  const { data, flaws } = validateWith(kinds[value.kind as Kind], value);
  return flaws ? { flaws: flaws.map(withPath) } : { document: data };
}

/** Parses with any schema, and words each issue for the author of a document. */
export function validateWith<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
): { data: z.output<Schema>; flaws?: undefined } | { data?: undefined; flaws: Flaw[] } {
  const result = schema.safeParse(value, { error: explain });
  if (result.success) return { data: result.data };
  const flaws = result.error.issues.flatMap((issue) => {
    const path = issue.path as Path;
    if (issue.code !== 'unrecognized_keys') return [{ path, message: issue.message }];
    const known = issue.message.split(', ');
    const hint = (key: string): string => didYouMean(key, known) || `; the keys here are ${issue.message}`;
    return issue.keys.map((key) => ({ path: [...path, key], message: `unknown key${hint(key)}` }));
  });
  return { flaws };
}

/** `rules[0].deny` */
export function formatPath(path: Path): string {
  return path.map((key, index) => (typeof key === 'number' ? `[${key}]` : index > 0 ? `.${key}` : key)).join('');
}

function withPath({ path, message }: Flaw): Flaw {
  return { path, message: path.length > 0 ? `${formatPath(path)}: ${message}` : message };
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'unrecognized_keys':
      // Only here is the schema at hand, so the message carries its keys to where each unknown one is worded.
      return Object.keys((issue.inst as z.ZodObject).shape).join(', ');
    case 'invalid_type':
      if (issue.input === undefined) return 'is required';
      return `${issue.input === null ? 'has no value; it ' : ''}must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return choice(issue.input, issue.values.map(String));
    case 'invalid_union':
      if (!issue.discriminator || !isJsonObject(issue.input)) return undefined;
      return choice(issue.input[issue.discriminator], (issue.options as unknown[]).map(String));
    case 'invalid_key':
      return issue.issues[0]?.message;
    case 'too_small':
      return issue.origin === 'string' && issue.minimum === 1 ? 'must not be empty' : undefined;
    default:
      return undefined;
  }
}

function choice(given: unknown, options: string[]): string {
  if (given === undefined) return `is required: one of ${options.join(', ')}`;
  const hint = typeof given === 'string' && given.length > 2 ? didYouMean(given, options) : '';
  return `must be one of ${options.join(', ')}, not ${JSON.stringify(given).slice(0, 60)}${hint}`;
}

function flawed(path: Path, message: string): Validation {
  return { flaws: [{ path, message }] };
}
