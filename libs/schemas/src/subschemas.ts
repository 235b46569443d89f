import { unescape } from 'node:querystring';
import { isJsonObject, type Json, type JsonObject } from '#json';

const SINGLE = ['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'additionalProperties'];
const OTHER_SINGLE = ['unevaluatedProperties', 'propertyNames', 'contains', 'not', 'if', 'then', 'else'];
const BRANCHES = ['allOf', 'anyOf', 'oneOf'];
const NAMED = ['properties', 'patternProperties', '$defs', 'definitions', 'dependentSchemas', 'dependencies'];
const HOLDS_SCHEMAS = new Set([...SINGLE, ...OTHER_SINGLE, ...BRANCHES]);

type Change = (schema: JsonObject, keyword: string, path: (string | number)[]) => JsonObject;

/** A schema with each of its direct subschemas changed. */
export function mapSubschemas(schema: JsonObject, change: Change): JsonObject {
  const changed = (value: Json, path: [string, ...(string | number)[]]): Json => {
    if (Array.isArray(value)) return value.map((item, index) => changed(item, [...path, index]));
    return isJsonObject(value) ? change(value, path[0], path) : value;
  };
  const entries = Object.entries(schema).map(([keyword, value]): [string, Json] => {
    if (HOLDS_SCHEMAS.has(keyword)) return [keyword, changed(value, [keyword])];
    if (!NAMED.includes(keyword) || !isJsonObject(value)) return [keyword, value];
    const members = Object.entries(value).map(([name, member]) => [name, changed(member, [keyword, name])]);
    return [keyword, Object.fromEntries(members) as Json];
  });
  return Object.fromEntries(entries);
}

/** What a `$ref` within the schema points at. */
export function resolveReference(root: JsonObject, reference: string): Json | undefined {
  if (reference !== '#' && !reference.startsWith('#/')) return undefined;
  return reference
    .split('/')
    .slice(1)
    .map((segment) => unescape(segment).replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce<Json | undefined>((parent, key) => {
      const isContainer = typeof parent === 'object' && parent !== null;
      return isContainer && Object.hasOwn(parent, key) ? (parent as JsonObject)[key] : undefined;
    }, root);
}

/** A schema and those that it applies to the same value, through `$ref`, `allOf` and the like. */
export function facetsOf(schema: Json | undefined, root: JsonObject, seen = new Set<JsonObject>()): JsonObject[] {
  if (!isJsonObject(schema) || seen.has(schema)) return [];
  seen.add(schema);
  const target = typeof schema.$ref === 'string' ? resolveReference(root, schema.$ref) : undefined;
  const parts = [target, ...[...BRANCHES, 'then', 'else'].flatMap((keyword) => schema[keyword])];
  return [schema, ...parts.flatMap((part) => facetsOf(part, root, seen))];
}

/** Whether a schema says that it allows properties of any name. */
export function isOpen(facets: JsonObject[]): boolean {
  return facets.some((facet) => facet.additionalProperties ?? facet.unevaluatedProperties);
}

/** The properties that a schema names, with their schemas. */
export function propertiesOf(facets: JsonObject[]): Map<string, Json> {
  return new Map(
    facets.toReversed().flatMap(({ properties, required }) => [
      ...(Array.isArray(required) ? required : [])
        .filter((name) => typeof name === 'string')
        .filter(
          (name) => !facets.some((facet) => isJsonObject(facet.properties) && Object.hasOwn(facet.properties, name)),
        )
        .map((name): [string, Json] => [name, true]),
      ...Object.entries(isJsonObject(properties) ? properties : {}),
    ]),
  );
}
