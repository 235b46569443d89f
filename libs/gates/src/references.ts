import { didYouMean, type Catalog, type Kind, type Path } from '#documents';
import { error, type Remark } from './finding.ts';

/** Each suggestion reads every name, so a catalog with thousands of broken references gets only so many. */
const MAX_SUGGESTIONS = 50;
const suggested = new WeakMap<Catalog, number>();

export function noSuch(catalog: Catalog, kind: Kind, reference: string, path: Path): Remark {
  const count = suggested.get(catalog) ?? 0;
  suggested.set(catalog, count + 1);
  const names = catalog
    .all(kind)
    .entries()
    .map(([key, { name }]) => (reference.includes('@') ? key : name));
  const hint = count < MAX_SUGGESTIONS ? didYouMean(reference, names) : '';
  return error(path, `there is no ${kind} "${reference}"${hint}`, `${kind} ${reference.replace(/@\d+$/, '')}`);
}
