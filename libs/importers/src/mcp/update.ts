import { type Document, isNode } from 'yaml';
import type { JsonObject } from '#json';
import { ImportError } from '../source.ts';
import { toYaml } from '../yaml.ts';
import { type Field, fieldsOf, Imprint, parseAsText, toImprintedYaml, valueMark } from './imprint.ts';

/** Splits before each `---` line, so that the parts join to the same bytes. */
const BEFORE_EACH_DOCUMENT = /^(?=---(?:\s|$))/m;

interface Part {
  text: string;
  readonly document: Document | undefined;
}

/** A file that an import printed, and that people have edited since. Documents that need no update stay byte for byte. */
export class ImportedFile {
  /** What was done, and what a person must look at, each a sentence. */
  readonly notes: string[] = [];
  readonly #parts: Part[];
  readonly #lineEnd: string;

  constructor(text: string) {
    this.#lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
    const parts = text.replaceAll('\r\n', '\n').split(BEFORE_EACH_DOCUMENT);
    this.#parts = parts.map((part) => ({ text: part, document: parseAsText(part)[0] }));
    const error = this.#parts.flatMap(({ document }) => document?.errors ?? [])[0];
    if (error) throw new ImportError(`The file is not valid YAML, so it was left as it is: ${error.message}`);
  }

  /** The names of the Backends that its capabilities use. */
  get backends(): string[] {
    return [...new Set(this.#capabilities().map(({ document }) => document.get('backend') as string))];
  }

  /** Takes over the server's changes to the fields that nobody has edited. Gives the capabilities that the file lacks. */
  update(backend: string, imported: JsonObject[]): JsonObject[] {
    const own = this.#capabilities().filter(({ document }) => document.get('backend') === backend);
    const byTarget = Map.groupBy(own, ({ document }) => targetOf(document));
    const missing = imported.filter((capability) => {
      const theirs = parseAsText(toYaml([capability]))[0]!;
      const parts = byTarget.get(targetOf(theirs)) ?? [];
      byTarget.delete(targetOf(theirs));
      // An earlier major stays as its callers know it.
      const latest = Math.max(...parts.map(majorOf));
      for (const part of parts) if (majorOf(part) === latest) this.#merge(part, theirs);
      return parts.length === 0;
    });
    for (const { document } of [...byTarget.values()].flat())
      this.#note(document, 'the server no longer offers it; remove it.');
    return missing;
  }

  add(capabilities: JsonObject[]): void {
    for (const capability of capabilities) {
      const separator = this.#parts.at(-1)?.text.endsWith('\n') ? '---\n' : '\n---\n';
      this.#parts.push({ text: separator + toImprintedYaml([capability]), document: undefined });
      this.notes.push(`${capability.name as string}: added.`);
    }
  }

  toString(): string {
    return this.#parts.map(({ text }) => text.replaceAll('\n', this.#lineEnd)).join('');
  }

  #capabilities(): (Part & { document: Document })[] {
    return this.#parts.filter(
      (part): part is Part & { document: Document } => part.document?.get('kind') === 'Capability',
    );
  }

  #merge(part: Part & { document: Document }, theirs: Document): void {
    const ours = part.document;
    const [base, imprint] = [Imprint.in(part.text), Imprint.of(theirs)];
    if (isWrite(theirs) && !isWrite(ours)) this.#note(ours, 'the server does not call it read-only; check its risk.');
    if (base.toString() === imprint.toString()) return;

    for (const field of new Map(
      [...fieldsOf(theirs), ...fieldsOf(ours)].map((one) => [JSON.stringify(one), one]),
    ).values()) {
      const [was, mine, now] = [base.markOf(field), valueMark(ours, field), valueMark(theirs, field)];
      if (now === was || now === mine) continue;
      if (mine === was) take(field, theirs, ours);
      this.#note(
        ours,
        `${field.join('.')} ${mine === was ? 'is updated' : 'has changed at the server too; your edit is kept'}.`,
      );
    }
    // Even where every edit is kept, a new version is what tells the registry that the server's change has been seen.
    const version = ours.get('version');
    if (typeof version === 'string')
      ours.set(
        'version',
        version.replace(/(?<=^\d+\.\d+\.)\d+$/, (patch) => `${Number(patch) + 1}`),
      );
    part.text = imprint.onto(ours.toString({ lineWidth: 0 }));
  }

  #note(document: Document, sentence: string): void {
    this.notes.push(`${document.get('name') as string}: ${sentence}`);
  }
}

/** Puts the server's value in place of ours, under the comments that ours had. */
function take(field: Field, theirs: Document, ours: Document): void {
  const [old, fresh] = [ours.getIn(field, true), theirs.getIn(field, true)];
  if (isNode(fresh)) {
    if (isNode(old)) Object.assign(fresh, { comment: old.comment, commentBefore: old.commentBefore });
    return ours.setIn(field, fresh);
  }
  ours.deleteIn(field);
  // An empty `output` would be a schema, where the server now has none.
  if (!theirs.has(field[0]) && !fieldsOf(ours).some(([key]) => key === field[0])) ours.delete(field[0]);
}

/** What a capability calls at the server, which stays the same when a person renames it. */
function targetOf(document: Document): string {
  return JSON.stringify(['tool', 'prompt', 'uri'].map((key) => document.getIn(['call', key])));
}

function majorOf({ document }: { document: Document }): number {
  return Number.parseInt(document.get('version') as string) || 0;
}

function isWrite(document: Document): boolean {
  return (document.get('risk') as string) >= 'R2';
}
