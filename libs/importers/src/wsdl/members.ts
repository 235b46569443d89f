import { attributeOf, type XmlElement } from '#xml';
import { argumentName, UniqueNames } from '../names.ts';
import { plainText } from '../prose.ts';
import { Unsupported } from '../source.ts';
import { childOf, childrenOf, derivationOf, nameOf, type WsdlFiles } from './files.ts';
import { isComplex, typeOf, type XsdType } from './simple-types.ts';

/** An element, an attribute or the text of a complex type. */
export interface Member {
  /** In JSON. */
  name: string;
  xmlName: string;
  namespace: string;
  type: XsdType;
  min: number;
  max: number;
  attribute?: boolean;
  nillable?: boolean;
  fixed?: string | undefined;
  description?: string;
}

/** What a complex type holds, flat, as JSON will. */
export interface Content {
  members: Member[];
  /** Each choice is a list of branches, of which a value may take one. */
  choices: { required: boolean; branches: Member[][] }[];
  /** If any of `members` is there, all of `required` must be. */
  together: { members: Member[]; required: Member[] }[];
  /** It must hold elements that the schema leaves open. */
  isOpen: boolean;
}

const PARTICLES = ['element', 'sequence', 'choice', 'all', 'group', 'any'];
const isTrue = (node: XmlElement, attribute: string) => ['true', '1'].includes(attributeOf(node, attribute) ?? '');

export function documentationOf(node: XmlElement | undefined, maxLength?: number): string {
  const textOf = (element: XmlElement): string => [element.text, ...element.children.map(textOf)].join(' ');
  const documentation = childOf(childOf(node, 'annotation') ?? node, 'documentation');
  return documentation ? plainText(textOf(documentation), maxLength) : '';
}

/** The member that one occurrence of a declared element is. */
export function elementMember(files: WsdlFiles, element: XmlElement): Member {
  const head = attributeOf(element, 'substitutionGroup') && files.find('element', element, 'substitutionGroup');
  const type = typeOf(files, element, 'type') ?? (head && typeOf(files, head, 'type'));
  return { ...declared(files, element), type: type || 'anyType', nillable: isTrue(element, 'nillable') };
}

function declared(files: WsdlFiles, node: XmlElement): Omit<Member, 'type'> {
  const home = files.homeOf(node);
  const form = attributeOf(node, 'form') ?? attributeOf(home, `${node.name}FormDefault`);
  const namespace = node.parent === home || form === 'qualified' ? files.namespaceOf(node) : '';
  const [name, fixed] = [nameOf(node), attributeOf(node, 'fixed')];
  return { name, xmlName: name, namespace, min: 1, max: 1, fixed, description: documentationOf(node, 300) };
}

export function contentOf(files: WsdlFiles, type: XmlElement): Content {
  const content: Content = { members: [], choices: [], together: [], isOpen: false };
  const open = new Set<XmlElement>();
  const within = <Result>(node: XmlElement, read: () => Result): Result => {
    if (open.has(node)) throw new Unsupported(`${nameOf(node)} is defined by itself`);
    open.add(node);
    const result = read();
    open.delete(node);
    return result;
  };
  const optional = (members: Member[]) => {
    const required = members.filter(({ min }) => min > 0);
    if (members.length > 1 && required.length > 0) content.together.push({ members, required });
    for (const member of members) member.min = 0;
    return members;
  };
  const choice = (branches: Member[][], min: number, max: number): Member[] => {
    if (branches.length === 1) return group(branches[0]!, min, max);
    const required = min > 0 && branches.every((branch) => branch.some((member) => member.min > 0));
    const repeats = max > 1 && branches.every((branch) => branch.length === 1);
    if (repeats) for (const [member] of branches) member!.max = Infinity;
    else content.choices.push({ required, branches });
    return branches.flatMap(optional);
  };
  // Several members that repeat in turn cannot be told in a flat object, so they are sent once.
  const group = (members: Member[], min: number, max: number): Member[] => {
    if (members.length === 1) members[0]!.max *= max;
    return min === 0 ? optional(members) : members;
  };

  const particle = (node: XmlElement): Member[] => {
    const min = Number(attributeOf(node, 'minOccurs') ?? 1);
    const max = Number(attributeOf(node, 'maxOccurs')?.replace('unbounded', 'Infinity') ?? 1);
    const inner = (parent: XmlElement) => childrenOf(parent, ...PARTICLES).map(particle);
    if (node.name === 'any' && min > 0) content.isOpen = true;
    if (node.name === 'any' || max === 0) return [];
    if (node.name === 'choice') return choice(inner(node), min, max);
    const target = attributeOf(node, 'ref') === undefined ? node : files.find(node.name, node, 'ref');
    if (node.name !== 'element')
      return group(
        within(target, () => inner(target).flat()),
        min,
        max,
      );
    const elements = target === node ? [node] : substitutesOf(files, target);
    if (elements.length === 1) return [{ ...elementMember(files, elements[0]!), min, max }];
    return choice(
      elements.map((element) => [elementMember(files, element)]),
      min,
      max,
    );
  };
  const attributes = (parent: XmlElement): Member[] =>
    childrenOf(parent, 'attribute', 'attributeGroup').flatMap((node) => {
      const [reference, use] = [attributeOf(node, 'ref'), attributeOf(node, 'use')];
      // Those of XML itself and of other standards, such as xml:lang, are optional and declared far away.
      if (
        use === 'prohibited' ||
        (reference && /^https?:\/\/(www\.w3|schemas\.xmlsoap)\.org/.test(files.qualify(node, reference).namespace))
      )
        return [];
      const target = reference === undefined ? node : files.find(node.name, node, 'ref');
      if (node.name === 'attributeGroup') return within(target, () => attributes(target));
      return {
        ...declared(files, target),
        type: typeOf(files, target, 'type') ?? 'string',
        attribute: true,
        min: use === 'required' ? 1 : 0,
      };
    });
  const membersOf = (node: XmlElement): Member[] => {
    const derivation = derivationOf(node);
    const base = derivation && typeOf(files, derivation, 'base');
    const text: Member[] =
      base && base !== 'anyType'
        ? [{ name: 'value', xmlName: '#text', namespace: '', type: base, min: 1, max: 1 }]
        : [];
    const inherited = base && isComplex(base) ? within(base, () => membersOf(base)) : text;
    const own = [...childrenOf(derivation ?? node, ...PARTICLES).flatMap(particle), ...attributes(derivation ?? node)];
    if (derivation?.name !== 'restriction') return [...inherited, ...own];
    const isKept = ({ attribute, xmlName }: Member) =>
      (attribute || xmlName === '#text') && !own.some((each) => each.xmlName === xmlName);
    return [...inherited.filter(isKept), ...own];
  };

  const names = new UniqueNames();
  content.members = membersOf(type);
  for (const member of content.members) member.name = names.claim(argumentName(member.name));
  const isLive = (member: Member) => content.members.includes(member);
  content.choices = content.choices.filter(({ branches }) => branches.flat().every(isLive));
  content.together = content.together.filter(({ members }) => members.every(isLive));
  return content;
}

/** The elements that may stand where `head` is named, or the types that may where it is. */
export function substitutesOf(files: WsdlFiles, head: XmlElement): XmlElement[] {
  const family = new Set([head]);
  for (const parent of family) for (const heir of files.heirsOf(parent)) family.add(heir);
  return [...family].filter((element) => !isTrue(element, 'abstract'));
}
