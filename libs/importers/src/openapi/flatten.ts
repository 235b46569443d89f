import { isJsonObject, type Json, type JsonObject } from '#json';
import { objectOf } from '../definitions.ts';
import { Unsupported } from '../source.ts';
import { isReference, type ApiFiles } from './files.ts';

export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

/** One schema in place of a `$ref` and an `allOf`, since hosts and models do best with plain objects. */
export class Flattener {
  readonly #done = new WeakMap<JsonObject, JsonObject>();

  constructor(private readonly files: ApiFiles) {}

  flatten(schema: Json | undefined): JsonObject {
    if (!isJsonObject(schema)) return {};
    if (!this.#done.has(schema)) this.#done.set(schema, this.#partsOf(schema, new Set()).reduce(merge, {}));
    return this.#done.get(schema)!;
  }

  /** The schema and all that it inherits, the most general first. */
  #partsOf(schema: Json, seen: Set<Json>): JsonObject[] {
    if (!isJsonObject(schema) || seen.has(schema)) return [];
    if (seen.add(schema).size > 10_000) throw new Unsupported('a schema inherits from too many others');
    const { $ref: _reference, allOf, ...own } = schema;
    // A parent that lists its children says nothing more about the child that inherits from it.
    for (const keyword of ['oneOf', 'anyOf']) {
      const listsHeir = listOf(own[keyword]).some(
        (branch) => isReference(branch) && seen.has(this.files.target(branch)),
      );
      if (listsHeir) delete own[keyword];
    }
    const parents = [...(isReference(schema) ? [this.files.target(schema)] : []), ...listOf(allOf)];
    return [...parents.flatMap((parent) => this.#partsOf(parent, seen)), own];
  }
}

function merge(general: JsonObject, special: JsonObject): JsonObject {
  const merged = { ...general, ...special };
  const both = (keyword: string) => general[keyword] !== undefined && special[keyword] !== undefined;
  if (both('required')) merged.required = [...listOf(general.required), ...listOf(special.required)];
  if (both('items')) merged.items = { allOf: [general.items!, special.items!] };
  if (both('properties')) {
    const [inherited, own] = [objectOf(general.properties), objectOf(special.properties)];
    const refined = Object.keys(own).filter((name) => Object.hasOwn(inherited, name));
    const joined = refined.map((name): [string, Json] => [name, { allOf: [inherited[name]!, own[name]!] }]);
    merged.properties = { ...inherited, ...own, ...Object.fromEntries(joined) };
  }
  const choices = ['oneOf', 'anyOf'].filter(both).map((keyword) => ({ [keyword]: general[keyword]! }));
  if (choices.length > 0) merged.allOf = [...listOf(general.allOf), ...choices];
  return merged;
}
