import { isJsonObject, type Json, type JsonObject } from '#json';
import { facetsOf, isOpen, mapSubschemas, propertiesOf } from './subschemas.ts';

/** Keywords whose schemas describe a whole member of the value, and not one more side of the value itself. */
const MEMBERS = new Set(['properties', 'patternProperties', 'additionalProperties', 'items', 'prefixItems']);
/** A schema under these asks a question, or adds demands to members that are described in full elsewhere. */
const PARTIAL = new Set(['not', 'if', 'then', 'else', 'contains', 'dependentSchemas', 'dependencies']);

/**
 * The schema, refusing properties that it does not name, unless it says that it allows them. That holds for the
 * arguments, and for each object within them that names any property: `{ type: object }` alone stays free-form.
 */
export function closed(root: JsonObject): JsonObject {
  const close = (schema: JsonObject, isWhole: boolean): JsonObject => {
    const inner = mapSubschemas(schema, (child, keyword) =>
      PARTIAL.has(keyword) ? child : close(child, MEMBERS.has(keyword)),
    );
    if (!isWhole || 'additionalProperties' in schema) return inner;
    const facets = facetsOf(schema, root);
    if (isOpen(facets) || (schema !== root && facets.every(({ properties }) => keysOf(properties).length === 0)))
      return inner;
    return {
      ...inner,
      properties: allowing([...propertiesOf(facets).keys()], inner.properties),
      patternProperties: allowing(
        facets.flatMap(({ patternProperties }) => keysOf(patternProperties)),
        inner.patternProperties,
      ),
      additionalProperties: false,
    };
  };
  return close(root, true);
}

function allowing(keys: string[], own: Json | undefined): JsonObject {
  return { ...Object.fromEntries(keys.map((key) => [key, true])), ...(isJsonObject(own) && own) };
}

function keysOf(value: Json | undefined): string[] {
  return isJsonObject(value) ? Object.keys(value) : [];
}
