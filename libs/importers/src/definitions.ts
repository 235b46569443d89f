import { compilePattern } from '#expressions';
import { isJsonObject, type JsonObject } from '#json';
import { mapSubschemas } from '#schemas';
import { argumentName, UniqueNames } from './names.ts';

const PREFIX = '#/$defs/';
/** In some APIs every type leads to every other. Past this many, the farthest are left for the backend to check. */
const MAX_DEFINITIONS = 120;
const MAX_INLINE_DEPTH = 10;

/**
 * The named schemas that one input needs. Each is built once, nearest first, so recursion ends and the size of the
 * input follows the size of the source. Few hosts like `$ref`, so it stays only for what is shared or recursive.
 */
export class Definitions {
  readonly #names = new UniqueNames();
  readonly #nameOf = new Map<unknown, string>();
  readonly #builders = new Map<string, () => JsonObject>();

  refer(key: unknown, wantedName: string, build: () => JsonObject): JsonObject {
    if (!this.#nameOf.has(key)) {
      this.#nameOf.set(key, this.#names.claim(argumentName(wantedName)));
      this.#builders.set(this.#nameOf.get(key)!, build);
    }
    return { $ref: PREFIX + this.#nameOf.get(key)! };
  }

  /** The root, with all that it refers to. */
  complete(root: JsonObject): JsonObject {
    const built = new Map<string, JsonObject>();
    const uses = new Map<string, number>();
    const count = (schema: JsonObject): JsonObject => {
      const name = nameIn(schema);
      if (name) uses.set(name, (uses.get(name) ?? 0) + 1);
      return mapSubschemas(schema, count);
    };
    count(root);
    for (const name of uses.keys())
      built.set(name, built.size < MAX_DEFINITIONS ? count(this.#builders.get(name)!()) : {});

    const kept = new Set<string>();
    const inline = (schema: JsonObject, depth: number): JsonObject => {
      const name = nameIn(schema);
      const inner = mapSubschemas(schema, (child) => inline(child, depth + 1));
      if (!name) return inner;
      const target = built.get(name)!;
      if (!isSmall(target) && (uses.get(name)! > 1 || depth > MAX_INLINE_DEPTH)) return (kept.add(name), inner);
      const { $ref: _reference, ...beside } = inner;
      return { ...inline(target, depth), ...beside };
    };
    const result = inline(root, 0);
    const $defs: JsonObject = {};
    for (const name of kept) $defs[name] = inline(built.get(name)!, 0);
    return kept.size > 0 ? { ...result, $defs } : result;
  }
}

function nameIn({ $ref }: JsonObject): string | undefined {
  return typeof $ref === 'string' ? $ref.slice(PREFIX.length) : undefined;
}

function isSmall(schema: JsonObject): boolean {
  const text = JSON.stringify(schema);
  return text.length < 300 && !text.includes('"$ref"');
}

export function objectSchema(properties: JsonObject, required: string[]): JsonObject {
  return { type: 'object', properties, ...(required.length > 0 && { required }) };
}

/** The schema, allowing null too. */
export function orNull(schema: JsonObject): JsonObject {
  const { type, enum: values, const: only, description, ...rest } = schema;
  if (type === undefined || only !== undefined || rest.anyOf || rest.oneOf || rest.allOf) {
    const { description: _description, ...plain } = schema;
    const nullable = Object.keys(plain).length === 0 ? {} : { anyOf: [plain, { type: 'null' }] };
    return { ...(description !== undefined && { description }), ...(nullable as JsonObject) };
  }
  const types = [...new Set([type, 'null'].flat())];
  return { ...schema, type: types, ...(Array.isArray(values) && { enum: [...new Set([...values, null])] }) };
}

/** A pattern that needs backtracking cannot be checked by the bus, so it is told to the model and left to the backend. */
export function withPattern(schema: JsonObject, pattern: string): JsonObject {
  try {
    compilePattern(pattern);
    return { ...schema, pattern };
  } catch {
    const before = typeof schema.description === 'string' ? `${schema.description} ` : '';
    return pattern.length > 200 ? schema : { ...schema, description: `${before}Must match ${pattern}` };
  }
}

export function objectOf(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}
