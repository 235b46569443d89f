import {
  capabilitiesUsedBy,
  type Capability,
  type Catalog,
  type Document,
  drivenBy,
  keyOf,
  type Policy,
} from '#documents';
import { Rulebook } from '#policy';

const known = new WeakMap<Catalog, Relations>();

/** Which documents of one catalog bear on which. Each answer is worked out once. */
export class Relations {
  readonly #held = new Map<string, Map<string, Capability>>();
  readonly #domains = new Map<Document, Set<string>>();
  readonly #rulebook: Rulebook;

  private constructor(readonly catalog: Catalog) {
    this.#rulebook = new Rulebook(catalog);
  }

  static of(catalog: Catalog): Relations {
    if (!known.has(catalog)) known.set(catalog, new Relations(catalog));
    return known.get(catalog)!;
  }

  /** What an entitlement grants, by `name@major`. */
  heldBy(name: string): ReadonlyMap<string, Capability> {
    if (!this.#held.has(name)) {
      const held = this.#rulebook.holdingsOf(name)?.all() ?? [];
      this.#held.set(name, new Map(held.map((capability) => [keyOf(capability), capability])));
    }
    return this.#held.get(name)!;
  }

  guardedBy(policy: Policy): Capability[] {
    return policy.capabilities.flatMap((pattern) => this.catalog.matching(pattern));
  }

  factsOf(policy: Policy): Capability[] {
    return Object.values(policy.facts).flatMap(({ capability }) => this.catalog.capability(capability) ?? []);
  }

  guardsOf(capability: Capability): readonly Policy[] {
    return this.#rulebook.policiesOf(capability);
  }

  /** The documents that this one names or matches. Following them ends at Backends. */
  referencesOf(document: Document): readonly Document[] {
    switch (document.kind) {
      case 'Backend':
        return [];
      case 'Capability': {
        const driven = drivenBy(this.catalog, document);
        return [this.catalog.backendOf(document) ?? [], driven ? capabilitiesUsedBy(this.catalog, driven) : []].flat();
      }
      case 'Entitlement':
        return [...this.heldBy(document.name).values()];
      case 'Client':
        return document.entitlements.flatMap(({ name }) => this.catalog.get('Entitlement', name) ?? []);
      case 'Policy':
        return [...this.guardedBy(document), ...this.factsOf(document)];
      case 'Journey':
      case 'Agent':
        // Running as a client is reviewed by every domain that the client reaches, used or not.
        return [this.catalog.get('Client', document.client) ?? [], capabilitiesUsedBy(this.catalog, document)].flat();
    }
  }

  /** The domains of the Backends that a document leads to. */
  domainsOf(document: Document): ReadonlySet<string> {
    if (document.kind === 'Backend') return new Set([document.domain]);
    if (!this.#domains.has(document)) this.#domains.set(document, this.domainsOfAll(this.referencesOf(document)));
    return this.#domains.get(document)!;
  }

  domainsOfAll(documents: readonly Document[]): Set<string> {
    return new Set(documents.flatMap((document) => [...this.domainsOf(document)]));
  }
}

/** The catalog without a change, and with it. */
export interface Sides {
  readonly before: Relations;
  readonly after: Relations;
}

export const SIDES = ['before', 'after'] as const;
