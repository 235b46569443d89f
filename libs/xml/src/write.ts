import { isJsonObject, type Json, type JsonObject } from '#json';
import { scalarText } from '#media';
import { TEXT_KEY, TYPE_KEY, XSI, type XmlField, type XmlType, type XmlTypes } from './layout.ts';
import { XmlError } from './parse.ts';

/** The name of an element or attribute, with no prefix. */
const XML_NAME = /^(?!xmlns$)[\p{L}_][\p{L}\p{M}\p{Nd}_.·-]*$/u;

const NOT_IN_XML = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;
/** A parser would turn a bare carriage return into a line feed, and in an attribute any of the three into a space. */
const SPECIAL = /[&<>"\t\n\r]/g;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

export function escapeXml(text: string): string {
  if (NOT_IN_XML.test(text)) throw new XmlError('it holds a control character, which XML cannot carry.');
  return text.replace(SPECIAL, (character) => ENTITIES[character] ?? `&#${character.charCodeAt(0)};`);
}

/**
 * Writes JSON as XML. Members that the types describe come first, in their order. Any other becomes an element of its
 * own name (an attribute, if that starts with `@`), and an array repeats its element.
 */
export class XmlWriter {
  readonly #types: Map<string, XmlType>;

  constructor(types: XmlTypes = {}) {
    this.#types = new Map(Object.entries(types));
  }

  /** `inScope` is the default namespace where the XML goes, and `usual` that of a field which names none. */
  field(field: XmlField, value: Json | undefined, inScope = '', usual = inScope): string {
    if (value === undefined) return '';
    const namespace = field.namespace ?? usual;
    const items = Array.isArray(value) && (field.repeated || field.type !== 'list') ? value : [value];
    const elements = (scope: string) => items.map((item) => this.#element(field, item, namespace, scope)).join('');
    if (!field.wrapper) return elements(inScope);
    return `<${field.wrapper}${declare(namespace, inScope)}>${elements(namespace)}</${field.wrapper}>`;
  }

  #element(field: XmlField, value: Json, namespace: string, inScope: string): string {
    const name = checkedName(field.xmlName ?? field.name);
    const start = `<${name}${declare(namespace, inScope)}`;
    if (value === null) return `${start} xmlns:xsi="${XSI}" xsi:nil="true"/>`;
    if (!isJsonObject(value)) return `${start}>${textOf(value)}</${name}>`;

    const subtype = typeof value[TYPE_KEY] === 'string' ? this.#types.get(value[TYPE_KEY]) : undefined;
    const type = subtype?.xsiType ? subtype : this.#types.get(field.type ?? '');
    let attributes = subtype?.xsiType ? xsiType(subtype.xsiType) : '';
    let content = '';
    for (const [index, member] of fieldsOf(value, type, subtype?.xsiType ? TYPE_KEY : '').entries()) {
      const item = value[member.name]!;
      if (member.attribute) attributes += item === null ? '' : attribute(member, item, `a${index}`);
      else if (member.name === TEXT_KEY || member.xmlName === TEXT_KEY) content += item === null ? '' : textOf(item);
      else content += this.field(member, item, namespace, type?.namespace ?? namespace);
    }
    return `${start}${attributes}>${content}</${name}>`;
  }
}

function fieldsOf(value: JsonObject, type: XmlType | undefined, skipped: string): XmlField[] {
  const described = type?.fields.filter(({ name }) => Object.hasOwn(value, name)) ?? [];
  const others = Object.keys(value)
    .filter((key) => key !== skipped && !described.some(({ name }) => name === key))
    .map((name) => (name.startsWith('@') ? { name, xmlName: name.slice(1), attribute: true } : { name }));
  return [...described, ...others];
}

function checkedName(name: string): string {
  if (XML_NAME.test(name)) return name;
  throw new XmlError(`${JSON.stringify(name.slice(0, 80))} cannot be a name in XML.`);
}

function textOf(value: Json): string {
  return escapeXml(Array.isArray(value) ? value.map(scalarText).join(' ') : scalarText(value));
}

function declare(namespace: string, inScope: string): string {
  return namespace === inScope ? '' : ` xmlns="${escapeXml(namespace)}"`;
}

function attribute({ name, xmlName = name, namespace }: XmlField, value: Json, prefix: string): string {
  const assignment = `${checkedName(xmlName)}="${textOf(value)}"`;
  if (namespace === 'http://www.w3.org/XML/1998/namespace') return ` xml:${assignment}`;
  return namespace ? ` xmlns:${prefix}="${escapeXml(namespace)}" ${prefix}:${assignment}` : ` ${assignment}`;
}

function xsiType({ name, namespace }: NonNullable<XmlType['xsiType']>): string {
  const type = namespace ? ` xmlns:t="${escapeXml(namespace)}" xsi:type="t:${name}"` : ` xsi:type="${name}"`;
  return ` xmlns:xsi="${XSI}"${type}`;
}
