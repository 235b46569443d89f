import { exactNumber, type Json, type JsonObject } from '#json';
import { TEXT_KEY, TYPE_KEY, XSI, type XmlField, type XmlTypes } from './layout.ts';
import { attributeOf, type XmlElement } from './parse.ts';

const NUMBER = /^\+?(-?)(\d*)(?:\.(\d*))?([eE][+-]?\d+)?$/;
const BOOLEANS = new Map(Object.entries({ true: true, 1: true, false: false, 0: false }));

/** A type's fields by their name in XML, with `@` before an attribute's. */
type Fields = Map<string, XmlField>;

/**
 * Reads XML as JSON. What the types describe gets its type, and is a list however often it occurs. Anything else stays
 * text, so `007` keeps its zeros, and becomes a list where it repeats.
 */
export class XmlReader {
  readonly #fields = new Map<string, Fields>();
  readonly #subtypes = new Map<string, string>();

  constructor(types: XmlTypes = {}) {
    for (const [key, { fields, xsiType }] of Object.entries(types)) {
      const nameOf = (field: XmlField) => (field.attribute ? '@' : '') + (field.xmlName ?? field.name);
      this.#fields.set(key, new Map(fields.map((field) => [nameOf(field), field])));
      if (xsiType) this.#subtypes.set(xsiType.name, key);
    }
  }

  read(element: XmlElement, type = ''): Json {
    if (BOOLEANS.get(attributeOf(element, 'nil', XSI) ?? '')) return null;
    const subtype = this.#subtypes.get(attributeOf(element, 'type', XSI)?.split(':').at(-1) ?? '');
    const fields = this.#fields.get(subtype ?? type);
    const attributes = element.attributes.filter(({ uri }) => uri !== XSI);
    const isText = element.children.length === 0 && (attributes.length === 0 || type !== '');
    if (!fields && isText) return scalar(element.text, type);

    const members = new Map<string, Json>(subtype ? [[TYPE_KEY, subtype]] : []);
    for (const { local, value } of attributes) {
      const field = fields?.get(`@${local}`);
      members.set(field?.name ?? `@${local}`, scalar(value, field?.type));
    }
    for (const field of fields?.values() ?? []) if (field.repeated) members.set(field.name, []);
    for (const [name, children] of Map.groupBy(element.children, (child) => child.name)) {
      const field = fields?.get(name);
      const values = children.map((child) => this.read(child, field?.type));
      members.set(field?.name ?? name, field?.repeated || values.length > 1 ? values : values[0]!);
    }
    const text = fields?.get(TEXT_KEY);
    if (text || element.text.trim()) members.set(text?.name ?? TEXT_KEY, scalar(element.text, text?.type));
    return Object.fromEntries(members) as JsonObject;
  }
}

/** Text that is not what its type promises stays text. */
function scalar(text: string, type: string | undefined): Json {
  if (type === 'list') return text.match(/\S+/g) ?? [];
  if (type === 'boolean') return BOOLEANS.get(text.trim()) ?? text;
  if (type !== 'number') return text;
  const [, sign, whole, fraction, exponent = ''] = NUMBER.exec(text.trim()) ?? [];
  if (!whole && !fraction) return text;
  return exactNumber(`${sign}${whole!.replace(/^0+/, '') || 0}${fraction ? `.${fraction}` : ''}${exponent}`);
}
