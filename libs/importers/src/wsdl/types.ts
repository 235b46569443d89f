import type { JsonObject } from '#json';
import { TYPE_KEY, type XmlElement } from '#xml';
import { Definitions, objectSchema, orNull } from '../definitions.ts';
import { UniqueNames } from '../names.ts';
import { nameOf, type WsdlFiles } from './files.ts';
import { contentOf, substitutesOf, type Content, type Member } from './members.ts';
import { isComplex, simpleSchema, valueOf } from './simple-types.ts';

/** Past this many types, the rest of an answer is read as text. */
const MAX_ANSWER_TYPES = 200;
const LAYOUT_TYPES: Record<string, string> = { number: 'number', integer: 'number', boolean: 'boolean', array: 'list' };

/** The types of one operation, twice: as the JSON Schema that a model sees, and as the layout that the adapter follows. */
export class OperationTypes {
  readonly definitions = new Definitions();
  readonly #names = new UniqueNames();
  readonly #keys = new Map<XmlElement, string>();
  readonly #subtypes = new Set<XmlElement>();
  readonly #layouts = new Map<XmlElement, JsonObject>();

  constructor(private readonly files: WsdlFiles) {
    for (const reserved of Object.values(LAYOUT_TYPES)) this.#names.claim(reserved);
  }

  schemaOf({ type, name, min, max, nillable, fixed, description }: Member): JsonObject {
    let one = isComplex(type) ? this.#anyOfFamily(type, name) : simpleSchema(this.files, type);
    if (fixed !== undefined && !isComplex(type)) one = { ...one, const: valueOf(fixed, one) };
    // Where an element may be left out, null says little more, and doubles the size of a schema.
    if (nillable && (min > 0 || !isComplex(type))) one = orNull(one);
    const counts = { ...(min > 0 && { minItems: min }), ...(max < Infinity && { maxItems: max }) };
    return { ...(max > 1 ? { type: 'array', items: one, ...counts } : one), ...(description && { description }) };
  }

  /** Hosts take no `anyOf` at the root of an input, so there only the backend sees that a choice was not made. */
  objectOf({ members, choices, together, isOpen }: Content, isRoot = false): JsonObject {
    const namesOf = (some: Member[]) => some.map(({ name }) => name);
    const properties = Object.fromEntries(members.map((member) => [member.name, this.schemaOf(member)]));
    const schema = objectSchema(properties, namesOf(members.filter(({ min }) => min > 0)));
    const dependents = members.flatMap((member): [string, JsonObject][] => {
      const rivals = choices.flatMap(({ branches }) =>
        branches.some((branch) => branch.includes(member))
          ? branches.filter((branch) => !branch.includes(member)).flat()
          : [],
      );
      const partners = together.flatMap((group) => (group.members.includes(member) ? group.required : []));
      const required = [...new Set(namesOf(partners))].filter((name) => name !== member.name);
      const excluded = rivals.length > 0 && {
        properties: Object.fromEntries(namesOf(rivals).map((name) => [name, false])),
      };
      return excluded || required.length > 0
        ? [[member.name, { ...excluded, ...(required.length > 0 && { required }) }]]
        : [];
    });
    if (dependents.length > 0) schema.dependentSchemas = Object.fromEntries(dependents);
    const sentences = choices.map(({ required, branches }) => {
      const options = branches.map((branch) => namesOf(branch).join(' with ')).join('; ');
      return `Give ${required ? 'exactly' : 'at most'} one of: ${options}.`;
    });
    if (sentences.length > 0) schema.description = sentences.join(' ');
    const demanded = choices.filter(({ required }) => required && !isRoot);
    const anyOf = ({ branches }: Content['choices'][number]) =>
      namesOf(branches.flat()).map((name) => ({ required: [name] }));
    if (demanded.length > 0) schema.allOf = demanded.map((choice) => ({ anyOf: anyOf(choice) }));
    return { ...schema, additionalProperties: isOpen };
  }

  /** `usual` is the namespace that the field need not name. */
  fieldOf({ name, xmlName, namespace, type, max, attribute }: Member, usual?: string): JsonObject {
    const layout = isComplex(type)
      ? this.keyOf(type, name)
      : LAYOUT_TYPES[simpleSchema(this.files, type).type as string];
    return {
      name,
      ...(xmlName !== name && { xmlName }),
      ...(namespace !== (attribute || xmlName === '#text' ? '' : usual) && { namespace }),
      ...(layout && { type: layout }),
      ...(max > 1 && { repeated: true }),
      ...(attribute && { attribute }),
    };
  }

  /** What the layout calls a type. One without a name is called after its element. */
  keyOf(type: XmlElement, elementName: string): string {
    if (!this.#keys.has(type)) {
      this.#keys.set(type, this.#names.claim(nameOf(type) || elementName));
      for (const subtype of substitutesOf(this.files, type)) {
        if (subtype !== type) this.#subtypes.add(subtype);
        this.keyOf(subtype, '');
      }
    }
    return this.#keys.get(type)!;
  }

  /** Lays out the types that have a key, and those that they lead to. A request needs them all; an answer does not. */
  layOut(need: 'request' | 'answer'): JsonObject {
    const limit = need === 'answer' ? this.#layouts.size + MAX_ANSWER_TYPES : Infinity;
    for (const type of this.#keys.keys()) {
      if (this.#layouts.has(type) || this.#layouts.size >= limit) continue;
      const { members } = contentOf(this.files, type);
      const namespace = members.find((member) => !member.attribute)?.namespace ?? '';
      this.#layouts.set(type, { namespace, fields: members.map((member) => this.fieldOf(member, namespace)) });
    }
    const entries = [...this.#layouts].map(([type, layout]): [string, JsonObject] => {
      const xsiType = { name: nameOf(type), namespace: this.files.namespaceOf(type) };
      return [this.#keys.get(type)!, this.#subtypes.has(type) ? { xsiType, ...layout } : layout];
    });
    return Object.fromEntries(entries);
  }

  /** A value of a type, or of one of its subtypes, which then says which. */
  #anyOfFamily(type: XmlElement, elementName: string): JsonObject {
    const key = this.keyOf(type, elementName);
    const subtypeOf = (subtype: XmlElement) => {
      const name = this.keyOf(subtype, '');
      return this.definitions.refer(`subtype ${name}`, name, () => {
        const schema = this.objectOf(contentOf(this.files, subtype));
        const properties = { [TYPE_KEY]: { const: name }, ...(schema.properties as JsonObject) };
        return { ...schema, properties, required: [TYPE_KEY, ...((schema.required as string[] | undefined) ?? [])] };
      });
    };
    return this.definitions.refer(type, key, () => {
      const own = () => this.objectOf(contentOf(this.files, type));
      const family = substitutesOf(this.files, type).map((each) => (each === type ? own() : subtypeOf(each)));
      return family.length > 1 ? { anyOf: family } : (family[0] ?? own());
    });
  }
}
