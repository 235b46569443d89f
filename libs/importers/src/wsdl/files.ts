import { resolve } from 'node:path';
import { attributeOf, parseXml, XmlError, type XmlElement } from '#xml';
import { ImportError, localFile, readText, Unsupported } from '../source.ts';

export const WSDL = 'http://schemas.xmlsoap.org/wsdl/';
export const XSD = 'http://www.w3.org/2001/XMLSchema';

export interface QName {
  namespace: string;
  name: string;
}

/** The children of an element that have one of these names. */
export function childrenOf(parent: XmlElement | undefined, ...names: string[]): XmlElement[] {
  return parent?.children.filter((child) => names.includes(child.name)) ?? [];
}

export function childOf(parent: XmlElement | undefined, ...names: string[]): XmlElement | undefined {
  return childrenOf(parent, ...names)[0];
}

export function nameOf(element: XmlElement): string {
  return attributeOf(element, 'name')?.trim() ?? '';
}

export function derivationOf(type: XmlElement): XmlElement | undefined {
  return childOf(childOf(type, 'complexContent', 'simpleContent'), 'extension', 'restriction');
}

/** What a WSDL file, and the local files that it imports, declare by name. */
export class WsdlFiles {
  readonly root: XmlElement;
  readonly #declared = new Map<string, Map<string, XmlElement>>();
  /** The target namespace of each `definitions` and `schema`. A schema without one takes that of its includer. */
  readonly #namespaces = new Map<XmlElement, string>();
  readonly #read = new Set<string>();
  #heirs: Map<XmlElement | undefined, XmlElement[]> | undefined;
  /** Why a namespace may be incomplete. That matters only to an operation that needs it. */
  readonly missing = new Map<string, string>();

  constructor(file: string) {
    const path = /^https?:/.test(file) ? file : resolve(file);
    this.root = parseFile(path);
    if (this.root.name !== 'definitions' || this.root.namespace !== WSDL) {
      throw new ImportError(`${file} is not a WSDL 1.1 document: its root element is ${this.root.name}.`);
    }
    this.#add(this.root, path, '');
  }

  all(kind: string): XmlElement[] {
    return [...(this.#declared.get(kind)?.values() ?? [])];
  }

  /** The declaration that an attribute of `from` names. */
  find(kind: string, from: XmlElement, attribute: string): XmlElement {
    const { namespace, name } = this.qualify(from, attributeOf(from, attribute) ?? '');
    const found = this.#lookUp(kind, { namespace, name });
    if (found) return found;
    throw new Unsupported(
      this.missing.get(namespace) ?? `it needs the ${kind} {${namespace}}${name}, which is not declared`,
    );
  }

  qualify(from: XmlElement, text: string): QName {
    const [name = '', prefix = ''] = text.trim().split(':').toReversed();
    if (prefix === 'xml') return { namespace: 'http://www.w3.org/XML/1998/namespace', name };
    let scope: XmlElement | undefined = from;
    while (scope && !Object.hasOwn(scope.prefixes, prefix)) scope = scope.parent;
    const home = this.homeOf(from);
    const adopted = attributeOf(home, 'targetNamespace') === undefined ? this.namespaceOf(from) : '';
    return { namespace: scope?.prefixes[prefix] || adopted, name };
  }

  /** The types that are derived from a type, or the elements that may be substituted for an element. */
  heirsOf(parent: XmlElement): XmlElement[] {
    const parentOf = (kind: string, node: XmlElement | undefined, attribute: string) => {
      const written = node && attributeOf(node, attribute);
      return written ? this.#lookUp(kind, this.qualify(node, written)) : undefined;
    };
    this.#heirs ??= Map.groupBy([...this.all('type'), ...this.all('element')], (node) =>
      node.name === 'element'
        ? parentOf('element', node, 'substitutionGroup')
        : parentOf('type', derivationOf(node), 'base'),
    );
    return this.#heirs.get(parent) ?? [];
  }

  /** The `schema` or `definitions` that holds an element. */
  homeOf(element: XmlElement): XmlElement {
    return this.#namespaces.has(element) ? element : this.homeOf(element.parent!);
  }

  namespaceOf(element: XmlElement): string {
    return this.#namespaces.get(this.homeOf(element))!;
  }

  #lookUp(kind: string, { namespace, name }: QName): XmlElement | undefined {
    return this.#declared.get(kind)?.get(`{${namespace}}${name}`);
  }

  #add(home: XmlElement, file: string, includer: string): void {
    const namespace = attributeOf(home, 'targetNamespace') ?? includer;
    this.#namespaces.set(home, namespace);
    for (const child of home.children) {
      if (child.name === 'types') for (const schema of childrenOf(child, 'schema')) this.#add(schema, file, '');
      else if (child.name === 'import') this.#follow(child, file, attributeOf(child, 'namespace') ?? '', '');
      else if (child.name === 'include') this.#follow(child, file, namespace, namespace);
      else if (child.name === 'redefine') this.missing.set(namespace, 'its schema redefines another');
      else if (nameOf(child)) {
        const kind = child.name.endsWith('Type') && child.namespace === XSD ? 'type' : child.name;
        const declared = this.#declared.get(kind) ?? new Map<string, XmlElement>();
        this.#declared.set(kind, declared.set(`{${namespace}}${nameOf(child)}`, child));
      }
    }
  }

  #follow(link: XmlElement, from: string, namespace: string, includer: string): void {
    const location = attributeOf(link, 'schemaLocation') ?? attributeOf(link, 'location');
    if (!location) return;
    try {
      const file = localFile(location, from);
      const key = `${namespace} ${file}`;
      if (this.#read.has(key)) return;
      this.#read.add(key);
      this.#add(parseFile(file), file, includer);
    } catch (error) {
      if (!(error instanceof Unsupported || error instanceof ImportError)) throw error;
      this.missing.set(namespace, error.message.replace(/\.$/, ''));
    }
  }
}

function parseFile(file: string): XmlElement {
  try {
    return parseXml(readText(file));
  } catch (error) {
    throw error instanceof XmlError ? new ImportError(`${file} cannot be read: ${error.message}`) : error;
  }
}
