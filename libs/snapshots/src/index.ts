import { Catalog, type Document } from '#documents';
import { parseJson } from '#json';
import { type Revoked, Rulebook, type Snapshot } from '#policy';
import type { Revocation } from '#proto/entitlements/v1/revocation';
import type { CatalogSnapshot } from '#proto/registry/v1/catalog';

/** All that one decision is made from. It never changes: a new one takes its place. */
export interface State extends Snapshot {
  readonly revision: number;
  /** The version of each client's ceiling. */
  readonly versions: ReadonlyMap<string, number>;
}

export const EMPTY: State = {
  rulebook: new Rulebook(new Catalog([])),
  revoked: revokedOf([]),
  quarantined: new Set(),
  revision: 0,
  versions: new Map(),
};

const sources = new WeakMap<Rulebook, Uint8Array>();

/** What has been compiled is kept if only the quarantine has changed, which a backend can bring about at will. */
export function withCatalog(state: State, { revision, documentsJson, quarantined }: CatalogSnapshot): State {
  const read = (): Document[] => parseJson(new TextDecoder().decode(documentsJson)) as unknown as Document[];
  const held = sources.get(state.rulebook);
  const rulebook =
    held && Buffer.compare(held, documentsJson) === 0 ? state.rulebook : new Rulebook(new Catalog(read()));
  sources.set(rulebook, documentsJson);
  return { ...state, rulebook, revision, quarantined: new Set(quarantined) };
}

export function revokedOf(revocations: readonly Revocation[]): Revoked {
  const named = (wanted: string): Set<string> =>
    new Set(revocations.filter(({ kind }) => kind === wanted).map(({ name }) => name));
  return { clients: named('client'), users: named('user'), capabilities: named('capability') };
}
