import type { Capability, Catalog } from '#documents';
import { lenientUri, normalizeUri, UriTemplate } from './uri.ts';

interface Fit {
  readonly candidates: Capability[];
  readonly uri: string;
  readonly variables: Record<string, string>;
}

/** The resources of one catalog, by URI. */
export class ResourceIndex {
  readonly #strict: Reading;
  readonly #lenient: Reading;

  constructor(catalog: Catalog) {
    const resources = [...catalog.all('Capability').values()].filter(({ type }) => type === 'resource');
    this.#strict = new Reading(resources, normalizeUri);
    this.#lenient = new Reading(resources, lenientUri);
  }

  /** The majors of the resource whose `uri` is this text. */
  declaredAs(uri: string): Capability[] {
    return this.#strict.byUri.get(uri) ?? [];
  }

  /**
   * The one resource that a URI means: the closest fit in the whole catalog, whoever asks. So a broad template is no
   * way around a resource that is more closely guarded, or revoked. A URI that a backend could take for another means none.
   */
  locate(asked: string): Fit | undefined {
    const fit = this.#strict.closestTo(asked);
    const other = fit && this.#lenient.closestTo(fit.uri);
    return other && !other.candidates.includes(fit.candidates[0]!) ? undefined : fit;
  }
}

/** The resources, for one way of spelling URIs. */
class Reading {
  readonly byUri: Map<string, Capability[]>;
  readonly #templates: { template: UriTemplate; candidates: Capability[] }[];

  constructor(
    resources: Capability[],
    private readonly spell: typeof normalizeUri,
  ) {
    this.byUri = Map.groupBy(resources, ({ uri = '' }) => (isTemplate(uri) ? uri : (spell(uri) ?? uri)));
    this.#templates = [...this.byUri]
      .filter(([uri]) => isTemplate(uri))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([uri, candidates]) => ({ template: new UriTemplate(uri, spell), candidates }))
      .sort((a, b) => b.template.fixedLength - a.template.fixedLength);
  }

  closestTo(asked: string): Fit | undefined {
    const uri = this.spell(asked);
    if (uri === undefined) return undefined;
    const exact = isTemplate(uri) ? undefined : this.byUri.get(uri);
    if (exact) return { candidates: exact, uri, variables: {} };
    for (const { template, candidates } of this.#templates) {
      const variables = template.match(uri);
      if (variables) return { candidates, uri, variables };
    }
    return undefined;
  }
}

export function isTemplate(uri: string): boolean {
  return uri.includes('{');
}
