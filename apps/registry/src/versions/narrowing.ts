import { canonicalJson, isExactNumber, isJsonObject, type Json, type JsonObject } from '#json';
import { resolveReference } from '#schemas';

/** A keyword of one schema that can refuse what another schema accepts. */
export interface Narrowing {
  readonly path: readonly string[];
  /** `required` and `properties` (a property is no longer named) have the property at the end of their path. */
  readonly keyword: string;
}

const LOWER_BOUNDS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties', 'minContains'];
const UPPER_BOUNDS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties', 'maxContains'];
/** Whether one of these admits all that another does cannot be told in general, so any new value counts. */
const OPAQUE = (
  'pattern format multipleOf uniqueItems contains prefixItems allOf not if then else patternProperties propertyNames ' +
  'dependencies dependentRequired dependentSchemas unevaluatedProperties unevaluatedItems'
).split(' ');
const MOST_FOR_ONE_NODE = 50;
/** References can chain deeper than any document nests. */
const DEEPEST = 200;
const ANYTHING: JsonObject = {};

/** Where `later` may refuse a value that `earlier` accepts. In doubt, it says that it does. */
export function narrowings(earlier: JsonObject, later: JsonObject): Narrowing[] {
  // Each pair of nodes is compared once, which ends recursive schemas and bounds the work.
  const compared = new Map<JsonObject, Map<JsonObject, Narrowing[]>>();
  let depth = 0;

  function compare(earlierNode: Json | undefined, laterNode: Json | undefined): Narrowing[] {
    if (earlierNode === false) return [];
    if (laterNode === false) return [{ path: [], keyword: 'false' }];
    if (depth >= DEEPEST) return [{ path: [], keyword: '$ref' }];
    const [was, now] = [earlierNode, laterNode].map((node) => (isJsonObject(node) ? node : ANYTHING)) as Pair;
    const results = compared.get(was) ?? new Map<JsonObject, Narrowing[]>();
    compared.set(was, results);
    if (!results.has(now)) {
      results.set(now, []);
      depth++;
      results.set(now, compareNodes(resolve(was, earlier), resolve(now, later)).slice(0, MOST_FOR_ONE_NODE));
      depth--;
    }
    return results.get(now)!;
  }

  function compareNodes(was: JsonObject, now: JsonObject): Narrowing[] {
    const [wasBranches, nowBranches] = [branchesOf(was), branchesOf(now)];
    if (wasBranches && !nowBranches && !was.type && !was.properties) {
      return wasBranches.flatMap((branch) => compare(branch, now));
    }
    const fitsABranch = (branch: Json): boolean => nowBranches!.some((other) => compare(branch, other).length === 0);
    const keywords = [
      ...(nowBranches && !(wasBranches ?? [was]).every(fitsABranch) ? ['anyOf'] : []),
      ...tightenedKeywords(was, now),
    ];
    return [
      ...keywords.map((keyword) => ({ path: [], keyword })),
      ...compareProperties(was, now),
      ...(now.items === undefined ? [] : below('[]', compare(was.items, now.items))),
    ];
  }

  function compareProperties(was: JsonObject, now: JsonObject): Narrowing[] {
    const [wasProperties, nowProperties] = [propertiesOf(was), propertiesOf(now)];
    const required = listAt(now.required).filter((name) => !listAt(was.required).includes(name));
    const others =
      now.additionalProperties === undefined ? [] : compare(was.additionalProperties, now.additionalProperties);
    return [
      ...required.map((name) => ({ path: [name as string], keyword: 'required' })),
      ...Object.entries(wasProperties).flatMap(([name, schema]) =>
        Object.hasOwn(nowProperties, name)
          ? below(name, compare(schema, nowProperties[name]))
          : [{ path: [name], keyword: 'properties' }],
      ),
      ...(others.length > 0 ? [{ path: [], keyword: 'additionalProperties' }] : []),
    ];
  }

  return compare(earlier, later);
}

type Pair = [JsonObject, JsonObject];

function tightenedKeywords(was: JsonObject, now: JsonObject): string[] {
  const [wasTypes, nowTypes] = [typesOf(was), typesOf(now)];
  const typeFits = (type: Json): boolean =>
    nowTypes.includes(type) || (type === 'integer' && nowTypes.includes('number'));
  const [wasValues, nowValues] = [valuesOf(was), valuesOf(now)];
  return [
    ...(nowTypes.length > 0 && !(wasTypes.length > 0 && wasTypes.every(typeFits)) ? ['type'] : []),
    ...(nowValues && !wasValues?.isSubsetOf(nowValues) ? ['enum'] : []),
    ...LOWER_BOUNDS.filter((bound) => numberAt(now[bound], -Infinity) > numberAt(was[bound], -Infinity)),
    ...UPPER_BOUNDS.filter((bound) => numberAt(now[bound], Infinity) < numberAt(was[bound], Infinity)),
    ...OPAQUE.filter((keyword) => now[keyword] && structureOf(now[keyword]) !== structureOf(was[keyword])),
  ];
}

export function propertiesOf(schema: Json | undefined): JsonObject {
  return isJsonObject(schema) && isJsonObject(schema.properties) ? schema.properties : {};
}

export function typesOf(schema: Json | undefined): Json[] {
  return isJsonObject(schema) ? listAt(schema.type) : [];
}

export function listAt(value: Json | undefined): Json[] {
  return value === undefined ? [] : Array.isArray(value) ? value : [value];
}

/** A node with what its local `$ref` points at folded in. */
function resolve(node: JsonObject, root: JsonObject, seen = new Set<string>()): JsonObject {
  const { $ref, ...rest } = node;
  if (typeof $ref !== 'string' || seen.has($ref) || seen.size >= DEEPEST) return rest;
  const target = resolveReference(root, $ref);
  return isJsonObject(target) ? { ...resolve(target, root, seen.add($ref)), ...rest } : rest;
}

function branchesOf({ anyOf, oneOf }: JsonObject): Json[] | undefined {
  return (anyOf ?? oneOf) ? listAt(anyOf ?? oneOf) : undefined;
}

function valuesOf(schema: JsonObject): Set<string> | undefined {
  const values = 'const' in schema ? [schema.const] : schema.enum;
  return Array.isArray(values) ? new Set(values.map(canonicalJson)) : undefined;
}

function numberAt(value: Json | undefined, otherwise: number): number {
  return typeof value === 'number' ? value : isExactNumber(value) ? Number(value.rawJSON) : otherwise;
}

/** A part of a schema without its wording. */
function structureOf(value: Json | undefined): string {
  const isWording = (key: string, item: unknown): boolean =>
    ['description', 'title'].includes(key) && typeof item === 'string';
  return canonicalJson(
    JSON.parse(JSON.stringify(value ?? null, (key, item: unknown) => (isWording(key, item) ? undefined : item))),
  );
}

function below(step: string, found: Narrowing[]): Narrowing[] {
  return found.map(({ path, keyword }) => ({ path: [step, ...path], keyword }));
}
