import { isJsonObject, type JsonObject } from '#json';
import { facetsOf, isOpen, mapSubschemas, propertiesOf } from './subschemas.ts';

/** Keywords whose schemas describe a whole member of the value, and not one more side of the value itself. */
const MEMBERS = new Set(['properties', 'patternProperties', 'additionalProperties', 'items', 'prefixItems']);
/** A schema under these is a question, whose answer must not change. */
const QUESTIONS = new Set(['not', 'if', 'contains']);

/**
 * The schema, refusing properties that it does not name, unless it says that it allows them. That holds for the
 * arguments, and for each object within them that names any property: `{ type: object }` alone stays free-form.
 */
export function closed(root: JsonObject): JsonObject {
  const close = (schema: JsonObject, isWhole: boolean, isShared: boolean): JsonObject => {
    const inner = mapSubschemas(schema, (child, keyword) =>
      QUESTIONS.has(keyword) ? child : close(child, MEMBERS.has(keyword) && !isShared, isShared || isOneSide(keyword)),
    );
    if (!isWhole) return inner;
    const facets = facetsOf(schema, root);
    const names = [...propertiesOf(facets).keys()];
    if (isOpen(facets) || (schema !== root && !facets.some(({ properties }) => hasMembers(properties)))) return inner;
    const own = isJsonObject(inner.properties) ? inner.properties : {};
    const properties = { ...Object.fromEntries(names.map((name) => [name, true])), ...own };
    return { additionalProperties: false, ...inner, ...(inner.additionalProperties !== false && { properties }) };
  };
  return close(root, true, false);
}

/** These add demands to members that are described elsewhere, so they do not name all that a member may hold. */
function isOneSide(keyword: string): boolean {
  return ['then', 'else', 'dependentSchemas', 'dependencies'].includes(keyword);
}

function hasMembers(value: unknown): boolean {
  return isJsonObject(value) && Object.keys(value).length > 0;
}
