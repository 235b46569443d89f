import { exactNumber, isExactNumber, isJsonObject, type Json, type JsonObject } from '#json';
import { scalarText } from '#media';
import { Definitions, objectOf, orNull, withPattern } from '../definitions.ts';
import { plainText } from '../prose.ts';
import { Unsupported } from '../source.ts';
import { isReference, JSON_NUMBER, type ApiFiles } from './files.ts';
import { listOf, type Flattener } from './flatten.ts';

const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'array', 'object', 'null']);
const FORMATS = /^(date|time|date-time|duration|email|hostname|ipv[46]|uri|uri-reference|uuid|byte|int32|int64)$/;
const COUNTS = ['minLength', 'maxLength', 'minItems', 'maxItems', 'minProperties', 'maxProperties'];
const BOUNDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'];
const SUBSCHEMAS = ['not', 'if', 'then', 'else', 'contains', 'propertyNames'];
const ANNOTATIONS =
  /^(description|summary|title|examples?|deprecated|readOnly|writeOnly|xml|externalDocs|x-(?!nullable).*)$/;
const MAX_DESCRIPTION = 300;
const MAX_DEPTH = 100;

const isNumber = (value: Json | undefined) => Number.isFinite(value) || isExactNumber(value);
export const isFile = ({ type, format, contentMediaType, contentEncoding }: JsonObject): boolean =>
  type === 'file' || format === 'binary' || (contentMediaType !== undefined && contentEncoding === undefined);

/** Turns the schemas of any version of OpenAPI into the JSON Schema of one input. */
export class InputSchemas {
  readonly definitions = new Definitions();

  constructor(
    private readonly files: ApiFiles,
    readonly flattener: Flattener,
  ) {}

  convert(schema: Json | undefined, depth = 0): JsonObject {
    if (depth > MAX_DEPTH) throw new Unsupported(`a schema nests more than ${MAX_DEPTH} deep`);
    if (!isJsonObject(schema)) return schema === false ? { not: {} } : {};
    const reference = [schema, ...listOf(schema.allOf)].find(isReference);
    if (!reference) return this.expand(schema, depth);

    // Whatever holds a reference may be recursive, so it is built once, under a name.
    const only = (part: JsonObject, keyword: string) =>
      Object.keys(part).every((key) => key === keyword || ANNOTATIONS.test(key));
    const isAlias =
      only(reference, '$ref') && (reference === schema || (only(schema, 'allOf') && listOf(schema.allOf).length === 1));
    const named = isAlias ? this.files.target(reference) : schema;
    const name = /[^/#]*$/.exec(reference.$ref)![0].replace(/\.(ya?ml|json)$/, '');
    return { ...this.definitions.refer(named, name, () => this.expand(named)), ...(isAlias && describe(schema)) };
  }

  /** The schema itself, never a reference to it. */
  expand(schema: Json | undefined, depth = 0): JsonObject {
    const flat = this.flattener.flatten(schema);
    const convert = (inner: Json | undefined) => this.convert(inner, depth + 1);
    const types = typesOf(flat);
    const result: JsonObject = {
      ...(types.length > 0 && { type: types.length === 1 ? types[0]! : types }),
      ...describe(flat),
      ...valuesOf(flat, types),
      ...this.#membersOf(flat, convert),
    };
    if (Array.isArray(flat.prefixItems)) result.prefixItems = flat.prefixItems.map(convert);
    if (types.includes('array'))
      result.items = Array.isArray(flat.items) ? { anyOf: flat.items.map(convert) } : convert(flat.items);
    for (const keyword of SUBSCHEMAS) if (isJsonObject(flat[keyword])) result[keyword] = convert(flat[keyword]);
    for (const keyword of ['allOf', 'anyOf', 'oneOf']) {
      // With a discriminator the branches may overlap, since a property and not their shape tells them apart.
      const under = keyword === 'oneOf' && flat.discriminator && !flat.anyOf ? 'anyOf' : keyword;
      if (listOf(flat[keyword]).length > 0) result[under] = listOf(flat[keyword]).map(convert);
    }
    const pattern = typeof flat.pattern === 'string' ? flat.pattern.replace(/^\/(\^.*\$)\/[gmu]*$/, '$1') : undefined;
    const checked = pattern === undefined ? result : withPattern(result, pattern);
    return flat.nullable === true || flat['x-nullable'] === true ? orNull(checked) : checked;
  }

  /** A property that only the server sets is neither offered nor required. */
  #membersOf(flat: JsonObject, convert: (schema: Json) => JsonObject): JsonObject {
    const declared = Object.entries(objectOf(flat.properties));
    const isSent = ([, property]: [string, Json]) => this.flattener.flatten(property).readOnly !== true;
    const unsent = new Set(declared.filter((entry) => !isSent(entry)).map(([name]) => name));
    const required = [...new Set(listOf(flat.required).map(scalarText))].filter((name) => !unsent.has(name));
    const each = (entries: [string, Json][]) =>
      Object.fromEntries(entries.map(([name, inner]) => [name, convert(inner)]));
    const others = flat.additionalProperties ?? (flat.patternProperties ? true : undefined);
    const isClosed = others === false || (others === undefined && unsent.size > 0 && unsent.size === declared.length);
    return {
      ...(declared.length > 0 && { properties: each(declared.filter(isSent)) }),
      ...(required.length > 0 && { required }),
      ...(isClosed && !flat.oneOf && !flat.anyOf && !flat.patternProperties && { additionalProperties: false }),
      ...(others && { additionalProperties: others === true || convert(others) }),
      ...(isJsonObject(flat.dependentRequired) && { dependentRequired: flat.dependentRequired }),
    };
  }
}

function describe({ description, title }: JsonObject): JsonObject {
  const text = plainText(description ?? title, MAX_DESCRIPTION);
  return text ? { description: text } : {};
}

function typesOf(schema: JsonObject): string[] {
  if (schema.type === 'file') return ['string'];
  const named = [schema.type].flat().flatMap((type) => (type === undefined ? [] : scalarText(type).toLowerCase()));
  const known = [...new Set(named)].filter((type) => TYPES.has(type));
  return known.length > 0 ? known : schema.properties ? ['object'] : schema.items ? ['array'] : [];
}

/** The keywords that hold no schema. One that is malformed, as some in most real documents are, is left out. */
function valuesOf(written: JsonObject, types: string[]): JsonObject {
  const numbers = [...COUNTS, ...BOUNDS, ...(types.includes('integer') || types.includes('number') ? ['default'] : [])];
  const quoted = numbers.filter((key) => typeof written[key] === 'string' && JSON_NUMBER.test(written[key]));
  const schema = { ...written, ...Object.fromEntries(quoted.map((key) => [key, exactNumber(written[key] as string)])) };
  const values: JsonObject = {};
  // YAML reads an unquoted 1 or true as no string, whatever the type says.
  const typed = (value: Json) => (types.join() === 'string' && value !== null ? scalarText(value) : value);
  if (listOf(schema.enum).length > 0 && !types.includes('array'))
    values.enum = [...new Set(listOf(schema.enum).map(typed))];
  if (schema.const !== undefined) values.const = typed(schema.const);
  if (schema.default != null && typeof schema.default !== 'object') values.default = typed(schema.default);
  if (typeof schema.format === 'string' && FORMATS.test(schema.format)) values.format = schema.format;
  if (isFile(schema)) Object.assign(values, { format: 'byte', contentEncoding: 'base64' });
  for (const key of COUNTS) if (Number.isInteger(schema[key]) && Number(schema[key]) >= 0) values[key] = schema[key]!;
  for (const key of BOUNDS)
    if (isNumber(schema[key]) && (key !== 'multipleOf' || schema[key] !== 0)) values[key] = schema[key]!;
  for (const [exclusive, bound] of Object.entries({ exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' })) {
    if (schema[exclusive] !== true || values[bound] === undefined) continue;
    values[exclusive] = values[bound];
    delete values[bound];
  }
  if (schema.uniqueItems === true) values.uniqueItems = true;
  return values;
}
