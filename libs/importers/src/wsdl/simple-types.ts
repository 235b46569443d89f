import { exactNumber, type Json, type JsonObject } from '#json';
import { attributeOf, type XmlElement } from '#xml';
import { withPattern } from '../definitions.ts';
import { Unsupported } from '../source.ts';
import { childOf, childrenOf, XSD, type WsdlFiles } from './files.ts';

/** A declared type, or the name of one of XML Schema's own. */
export type XsdType = XmlElement | string;

const SOAP_ENCODING = 'http://schemas.xmlsoap.org/soap/encoding/';
const integer = (minimum?: number, maximum?: number): JsonObject => ({
  type: 'integer',
  ...(minimum !== undefined && { minimum }),
  ...(maximum !== undefined && { maximum }),
});
const text = (more: JsonObject): JsonObject => ({ type: 'string', ...more });

/** Any other built-in type is a string. */
const BUILT_IN = new Map(
  Object.entries<JsonObject>({
    anyType: {},
    boolean: { type: 'boolean' },
    decimal: { type: 'number' },
    float: { type: 'number' },
    double: { type: 'number' },
    integer: integer(),
    long: { type: 'integer', format: 'int64' },
    int: { type: 'integer', format: 'int32' },
    short: integer(-32_768, 32_767),
    byte: integer(-128, 127),
    unsignedLong: integer(0),
    unsignedInt: integer(0, 4_294_967_295),
    unsignedShort: integer(0, 65_535),
    unsignedByte: integer(0, 255),
    positiveInteger: integer(1),
    nonNegativeInteger: integer(0),
    negativeInteger: integer(undefined, -1),
    nonPositiveInteger: integer(undefined, 0),
    date: text({ format: 'date' }),
    time: text({ format: 'time' }),
    dateTime: text({ format: 'date-time' }),
    duration: text({ format: 'duration' }),
    gYear: text({ pattern: '^[0-9]{4}$' }),
    gYearMonth: text({ pattern: '^[0-9]{4}-(0[1-9]|1[0-2])$' }),
    base64Binary: text({ format: 'byte', contentEncoding: 'base64' }),
    hexBinary: text({ pattern: '^([0-9a-fA-F]{2})*$' }),
  }),
);

const BOUNDS = {
  minInclusive: 'minimum',
  maxInclusive: 'maximum',
  minExclusive: 'exclusiveMinimum',
  maxExclusive: 'exclusiveMaximum',
};
const MAX_DERIVATIONS = 64;

/** The type that `attribute` names, or else the one that is declared inside `node`. */
export function typeOf(files: WsdlFiles, node: XmlElement, attribute: string): XsdType | undefined {
  const written = attributeOf(node, attribute);
  if (written === undefined) return childOf(node, 'complexType', 'simpleType');
  const { namespace, name } = files.qualify(node, written);
  if (namespace === SOAP_ENCODING && name === 'Array') throw new Unsupported('it uses the arrays of SOAP encoding');
  return namespace === XSD || namespace === SOAP_ENCODING ? name : files.find('type', node, attribute);
}

export function isComplex(type: XsdType): type is XmlElement {
  return typeof type !== 'string' && type.name === 'complexType';
}

/** The JSON Schema of a simple type. */
export function simpleSchema(files: WsdlFiles, type: XsdType = 'string', depth = 0): JsonObject {
  if (typeof type === 'string') return BUILT_IN.get(type) ?? { type: 'string' };
  if (depth > MAX_DERIVATIONS) throw new Unsupported('a type is derived from itself');
  const [list, restriction] = [childOf(type, 'list'), childOf(type, 'restriction')];
  if (list) return { type: 'array', items: simpleSchema(files, typeOf(files, list, 'itemType'), depth + 1) };
  return restriction
    ? restricted(simpleSchema(files, typeOf(files, restriction, 'base'), depth + 1), restriction)
    : { type: 'string' };
}

function restricted(base: JsonObject, restriction: XmlElement): JsonObject {
  const schema = { ...base };
  const facets = (name: string) => childrenOf(restriction, name).map((facet) => attributeOf(facet, 'value') ?? '');
  if (facets('enumeration').length > 0 && base.type !== 'array') {
    schema.enum = [...new Set(facets('enumeration'))].map((value) => valueOf(value, base));
  }
  if (base.type === 'number' || base.type === 'integer') {
    for (const [facet, keyword] of Object.entries(BOUNDS))
      for (const value of facets(facet)) schema[keyword] = valueOf(value, base);
    return schema;
  }
  // The length of binary data is in bytes, which JSON Schema cannot say.
  const unit = base.type === 'array' ? 'Items' : base.contentEncoding || base.pattern ? undefined : 'Length';
  for (const end of unit ? ['min', 'max'] : []) {
    for (const value of [...facets('length'), ...facets(`${end}Length`)]) schema[end + unit!] = Number(value);
  }
  // Subtraction and the classes of XML names would mean something else in any other dialect.
  const patterns = facets('pattern').join('|');
  return base.type !== 'string' || !patterns || /-\[|\\[icIC]/.test(patterns)
    ? schema
    : withPattern(schema, `^(?:${patterns})$`);
}

/** A value in a schema, as JSON of its type. */
export function valueOf(written: string, { type }: JsonObject): Json {
  if (type === 'boolean') return ['true', '1'].includes(written.trim());
  if (type !== 'number' && type !== 'integer') return written;
  return /^-?(0|[1-9]\d*)(\.\d+)?$/.test(written) ? exactNumber(written) : Number(written);
}
