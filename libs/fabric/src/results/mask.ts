import type { Capability } from '#documents';
import { compilePattern } from '#expressions';
import { isExactNumber, isJsonObject, type Json, type JsonObject, parseJson } from '#json';

export type Rewrite = (text: string) => string;

const MASKED = '[masked]';

const EMAIL = /[\p{L}\p{N}_.%+'-]{1,64}@[\p{L}\p{N}-]{1,63}(?:\.[\p{L}\p{N}-]{1,63}){1,8}/gu;
const GROUPED_CARD = /(?<!\d)\d{4}([ -])(?:\d{4}\1\d{4}\1\d{4}(?:\1\d{4})?|\d{6}\1\d{4,5})(?!\d)/g;
const PLAIN_CARD = /(?<!\d)\d{13,19}(?!\d)/g;

const NAMED_PATTERNS = new Map<string, Rewrite>([
  ['email', (text) => (text.includes('@') ? text.replace(EMAIL, MASKED) : text)],
  [
    'card',
    (text) =>
      text.replace(GROUPED_CARD, MASKED).replace(PLAIN_CARD, (digits) => (passesLuhn(digits) ? MASKED : digits)),
  ],
]);

/** Members of an MCP result that hold no words. */
const STRUCTURAL = new Set(['type', 'role', 'mimeType', 'data', 'blob', 'annotations', 'size', 'total']);

/** Hides named fields, at any depth and in any case, and rewrites all text. */
export class Mask {
  readonly #quoted: RegExp | undefined;

  constructor(
    private readonly fields: ReadonlySet<string>,
    private readonly rewrites: readonly Rewrite[],
  ) {
    if (fields.size > 0) this.#quoted = quotedField([...fields]);
  }

  static of({ mask }: Capability): Mask {
    const fields = new Set(mask?.fields.map((field) => field.toLowerCase()));
    return new Mask(fields, mask?.patterns.map((pattern) => NAMED_PATTERNS.get(pattern) ?? byPattern(pattern)) ?? []);
  }

  get isEmpty(): boolean {
    return this.fields.size + this.rewrites.length === 0;
  }

  and(rewrite: Rewrite): Mask {
    return new Mask(this.fields, [rewrite, ...this.rewrites]);
  }

  /** For what only describes data, such as the schema of a form, in which a field's name stands for no value. */
  withoutFields(): Mask {
    return new Mask(new Set(), this.rewrites);
  }

  value(value: Json): Json {
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'number' || isExactNumber(value)) {
      const digits = JSON.stringify(value);
      return this.#rewrite(digits) === digits ? value : MASKED;
    }
    if (Array.isArray(value)) return value.map((item) => this.value(item));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        this.#rewrite(key),
        this.fields.has(key.toLowerCase()) && item !== null ? MASKED : this.value(item),
      ]),
    );
  }

  /** Text that is JSON is masked as the data it is, so that neither a field nor an escaped character slips through. */
  text(text: string): string {
    const data = /^\s*[[{]/.test(text) ? jsonIn(text) : undefined;
    if (data === undefined) return this.#rewrite(this.#quoted ? text.replace(this.#quoted, `$1$2${MASKED}`) : text);
    const masked = JSON.stringify(this.value(data));
    return masked === JSON.stringify(data) ? text : masked;
  }

  /** Masks what an MCP result says, and leaves its structure whole. */
  mcp(part: JsonObject): JsonObject {
    const member = (key: string, value: Json): Json => {
      if (STRUCTURAL.has(key)) return value;
      if (key === 'structuredContent' || key === '_meta') return this.value(value);
      if (Array.isArray(value)) return value.map((item) => member(key, item));
      return isJsonObject(value) ? this.mcp(value) : this.value(value);
    };
    return Object.fromEntries(Object.entries(part).map(([key, value]) => [key, member(key, value)]));
  }

  #rewrite(text: string): string {
    return this.rewrites.reduce((rest, rewrite) => rewrite(rest), text);
  }
}

/** The data that a text spells, if it is JSON. */
export function jsonIn(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** A field in JSON or XML that prose quotes, as errors do. Where the value nests, all the rest of the text goes. */
function quotedField(names: string[]): RegExp {
  const name = `(?:${names.map((one) => one.replaceAll(/\W/g, '\\$&')).join('|')})`;
  const inJson = String.raw`("${name}"\s{0,8}:\s{0,8})(?:"(?:[^"\\]|\\.)*"?|[[{][^]*|[^\s,}\]]+)`;
  const inXml = String.raw`(<(?:\w{1,32}:)?${name}(?:\s[^<>]{0,256})?>)(?:[^<]*(?=</)|[^]*)`;
  return new RegExp(`${inJson}|${inXml}`, 'gi');
}

function byPattern(source: string): Rewrite {
  const pattern = compilePattern(source);
  return (text) => pattern.matcher(text).replaceAll(MASKED);
}

function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let place = 0; place < digits.length; place++) {
    const digit = Number(digits.at(-1 - place)) * (1 + (place % 2));
    sum += digit > 9 ? digit - 9 : digit;
  }
  return sum % 10 === 0;
}
