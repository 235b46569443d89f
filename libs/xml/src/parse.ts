import { SaxesParser, type SaxesAttributeNS } from 'saxes';

export interface XmlElement {
  name: string;
  namespace: string;
  attributes: SaxesAttributeNS[];
  children: XmlElement[];
  text: string;
  parent: XmlElement | undefined;
  /** The prefixes that this element declares. */
  prefixes: Record<string, string>;
}

/** Text that is not XML, or a value that XML cannot carry. */
export class XmlError extends Error {}

const MAX_DEPTH = 128;
const XMLNS = 'http://www.w3.org/2000/xmlns/';

/** Reads a document. Entities that it declares are never expanded or fetched: using one is an error. */
export function parseXml(text: string): XmlElement {
  const parser = new SaxesParser({ xmlns: true });
  const open: XmlElement[] = [];
  let root: XmlElement | undefined;
  const addText = (more: string) => {
    if (open.length > 0) open.at(-1)!.text += more;
  };

  parser.on('error', ({ message }) => {
    throw new XmlError(`it is not well-formed XML at ${message}`);
  });
  parser.on('opentag', ({ local, uri, attributes, ns }) => {
    if (open.length === MAX_DEPTH) throw new XmlError(`its elements nest more than ${MAX_DEPTH} deep.`);
    const parent = open.at(-1);
    const element: XmlElement = {
      name: local,
      namespace: uri,
      attributes: Object.values(attributes).filter((attribute) => attribute.uri !== XMLNS),
      children: [],
      text: '',
      parent,
      prefixes: ns,
    };
    parent?.children.push(element);
    root ??= element;
    open.push(element);
  });
  parser.on('closetag', () => void open.pop());
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.write(text.trimStart()).close();
  return root!;
}

export function attributeOf(element: XmlElement, name: string, namespace = ''): string | undefined {
  return element.attributes.find(({ local, uri }) => local === name && uri === namespace)?.value;
}
