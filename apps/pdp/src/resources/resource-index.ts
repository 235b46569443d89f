import type { Capability, Catalog } from '#documents';
import { normalizeUri, UriTemplate } from './uri.ts';

/** The resources of one catalog, by URI. */
export class ResourceIndex {
  readonly #byUri: Map<string, Capability[]>;
  readonly #templates: { template: UriTemplate; candidates: Capability[] }[];

  constructor(catalog: Catalog) {
    const resources = [...catalog.all('Capability').values()].filter(({ type }) => type === 'resource');
    this.#byUri = Map.groupBy(resources, ({ uri = '' }) => (isTemplate(uri) ? uri : (normalizeUri(uri) ?? uri)));
    this.#templates = [...this.#byUri]
      .filter(([uri]) => isTemplate(uri))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([uri, candidates]) => ({ template: new UriTemplate(uri), candidates }))
      .sort((a, b) => b.template.fixedLength - a.template.fixedLength);
  }

  /** The majors of the resource whose `uri` is this text. */
  declaredAs(uri: string): Capability[] {
    return this.#byUri.get(uri) ?? [];
  }

  /**
   * The one resource that a URI means: the closest fit in the whole catalog, whoever asks. So a broad template is no
   * way around a resource that is more closely guarded, or revoked.
   */
  locate(asked: string): { candidates: Capability[]; uri: string; variables: Record<string, string> } | undefined {
    const uri = normalizeUri(asked);
    if (uri === undefined) return undefined;
    const exact = isTemplate(uri) ? undefined : this.#byUri.get(uri);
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
