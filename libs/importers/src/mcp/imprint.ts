import { type Document, isMap, isScalar, parseAllDocuments } from 'yaml';
import { digestOf, type JsonObject } from '#json';
import { toYaml } from '../yaml.ts';

export type Field = readonly string[];

const IMPRINT = /^# imported:(.*)$/m;
const MARK_LENGTH = 4;
/** What the server says. The rest of a Capability, its risk above all, is for people to say. */
const FROM_THE_SERVER = ['description', 'mimeType', 'input', 'output', 'call'];

/** Every scalar stays the text that it was written as, so writing a document back loses no digit and no quote. */
export function parseAsText(text: string): Document.Parsed[] {
  return parseAllDocuments(text, { schema: 'failsafe', logLevel: 'error' });
}

/** The parts of a Capability that are updated one by one: each argument, each other keyword of a schema, and so on. */
export function fieldsOf(document: Document): Field[] {
  const below = (field: Field): Field[] => {
    const node = document.getIn(field, true);
    const splits = isMap(node) && (field.length === 1 || (field.length === 2 && field[1] === 'properties'));
    if (!splits) return node === undefined ? [] : [field];
    return node.items.flatMap(({ key }) => (isScalar(key) ? below([...field, key.value as string]) : []));
  };
  return FROM_THE_SERVER.flatMap((key) => below([key]));
}

/** A short digest of a field's value, or nothing if the document lacks it. */
export function valueMark(document: Document, field: Field): string | undefined {
  const node = document.getIn(field, true) as { toJS(document: Document): unknown } | undefined;
  return node && mark(node.toJS(document));
}

/** How the server had each field when it was imported. It tells a person's edits from the server's changes. */
export class Imprint {
  private constructor(private readonly marks: ReadonlyMap<string, string | undefined>) {}

  static of(imported: Document): Imprint {
    return new Imprint(new Map(fieldsOf(imported).map((field) => [mark(field), valueMark(imported, field)])));
  }

  static in(text: string): Imprint {
    const words = IMPRINT.exec(text)?.[1]?.trim().split(' ') ?? [];
    return new Imprint(new Map(words.map((word) => [word.slice(0, MARK_LENGTH), word.slice(MARK_LENGTH)])));
  }

  markOf(field: Field): string | undefined {
    return this.marks.get(mark(field));
  }

  /** A document's text with this imprint, in place of any that it has. */
  onto(text: string): string {
    return IMPRINT.test(text) ? text.replace(IMPRINT, this.toString()) : `${text.trimEnd()}\n${this.toString()}\n`;
  }

  toString(): string {
    return `# imported: ${[...this.marks]
      .map((pair) => pair.join(''))
      .sort()
      .join(' ')}`;
  }
}

/** Documents as YAML, each Capability with its imprint. */
export function toImprintedYaml(documents: JsonObject[]): string {
  const textOf = (document: JsonObject): string => {
    const text = toYaml([document]);
    return document.kind === 'Capability' ? Imprint.of(parseAsText(text)[0]!).onto(text) : text;
  };
  return documents.map(textOf).join('---\n');
}

function mark(value: unknown): string {
  return digestOf(value).slice(0, MARK_LENGTH);
}
