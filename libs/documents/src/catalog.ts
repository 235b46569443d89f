import { digestOf } from '#json';
import type { Backend } from './kinds/backend.ts';
import { majorOf, wireNameOf, type Capability } from './kinds/capability.ts';
import { nameOf, type Document, type DocumentOf, type Kind } from './kinds/index.ts';
import { isPattern, matchesPattern } from './patterns.ts';

/** An index over validated documents. It checks nothing: that is what the gates do. */
export class Catalog {
  readonly documents: readonly Document[];
  readonly #byKind = new Map<Kind, Map<string, Document>>();
  readonly #digests = new Map<Capability, string>();
  readonly #matches = new Map<string, Capability[]>();
  #byName?: Map<string, Capability[]>;
  #byWireName?: Map<string, Capability[]>;
  #sortedNames?: string[];

  constructor(documents: readonly Document[]) {
    this.documents = documents;
    for (const document of documents) this.#index(document.kind).set(nameOf(document), document);
  }

  /** The documents of one kind by name; capabilities by `name@major`. */
  all<K extends Kind>(kind: K): ReadonlyMap<string, DocumentOf<K>> {
    return this.#index(kind) as Map<string, DocumentOf<K>>;
  }

  get<K extends Kind>(kind: K, name: string): DocumentOf<K> | undefined {
    return this.all(kind).get(name);
  }

  /** The capability that `name@major` means, or the lowest major of a plain name. */
  capability(reference: string): Capability | undefined {
    return this.meanings(reference)[0];
  }

  /** The one capability that `name@major` means, or every major of a plain name. */
  meanings(reference: string): readonly Capability[] {
    const pinned = this.get('Capability', reference);
    return pinned ? [pinned] : this.majors(reference);
  }

  /** Every major of a name, the lowest first. */
  majors(name: string): readonly Capability[] {
    return this.#names().get(name) ?? [];
  }

  /** Every major of every name that fits a name or a pattern. */
  matching(pattern: string): readonly Capability[] {
    if (!isPattern(pattern)) return this.majors(pattern);
    let matches = this.#matches.get(pattern);
    if (!matches) {
      const names = this.#namesFrom(pattern.slice(0, pattern.indexOf('*')));
      matches = names.filter((name) => matchesPattern(pattern, name)).flatMap((name) => this.majors(name));
      this.#matches.set(pattern, matches);
    }
    return matches;
  }

  /** The capabilities, of any type and major, that go by a name on the wire. */
  withWireName(wireName: string): readonly Capability[] {
    this.#byWireName ??= Map.groupBy(this.all('Capability').values(), wireNameOf);
    return this.#byWireName.get(wireName) ?? [];
  }

  backendOf(capability: Capability): Backend | undefined {
    return this.get('Backend', capability.backend);
  }

  domainOf(capability: Capability): string | undefined {
    return this.backendOf(capability)?.domain;
  }

  /** What a permit and an approval are bound to: it changes with the Capability or its Backend. */
  digestOf(capability: Capability): string {
    let digest = this.#digests.get(capability);
    if (!digest) this.#digests.set(capability, (digest = digestOf([capability, this.backendOf(capability)])));
    return digest;
  }

  #index(kind: Kind): Map<string, Document> {
    let index = this.#byKind.get(kind);
    if (!index) this.#byKind.set(kind, (index = new Map()));
    return index;
  }

  #names(): Map<string, Capability[]> {
    return (this.#byName ??= Map.groupBy(
      [...this.all('Capability').values()].sort((a, b) => majorOf(a) - majorOf(b)),
      ({ name }) => name,
    ));
  }

  /** Found by halving, so that thousands of patterns do not each read every name. */
  #namesFrom(prefix: string): string[] {
    const names = (this.#sortedNames ??= [...this.#names().keys()].sort());
    const firstFrom = (bound: string): number => {
      let [low, high] = [0, names.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (names[middle]! < bound) low = middle + 1;
        else high = middle;
      }
      return low;
    };
    return names.slice(firstFrom(prefix), firstFrom(`${prefix}\uffff`));
  }
}
