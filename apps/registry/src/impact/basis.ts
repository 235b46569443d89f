import { createHash } from 'node:crypto';
import { type Document, idOf } from '#documents';
import type { Edit, State } from '../catalog/state.ts';
import type { Access } from './access.ts';
import { Relations, SIDES, type Sides } from './relations.ts';

/**
 * A digest of all that a review depends on: the edits, the access that they change, and the documents around them.
 * While it stays the same, the rest of the catalog can move without costing the change its approvals.
 */
export function basisOf(
  edits: readonly Edit[],
  states: Record<keyof Sides, State>,
  domains: string[],
  access: Access,
): string {
  const hash = createHash('sha256').update(JSON.stringify([edits.map(({ id }) => id).sort(), domains, access.causes]));
  for (const side of SIDES) {
    const edited = edits.flatMap((edit) => edit[side]?.document ?? []);
    const ids = surroundingsOf(edited, states[side]).map(idOf).sort();
    hash.update(side);
    for (const id of ids) hash.update(states[side].entries.get(id)!.json);
  }
  return hash.digest('hex').slice(0, 24);
}

/** The documents, all that they lead to, a Backend's capabilities, and the policies that guard any of those. */
function surroundingsOf(documents: readonly Document[], state: State): Document[] {
  const relations = Relations.of(state.catalog);
  const served = documents.flatMap((document) =>
    document.kind === 'Backend' ? state.capabilitiesOf(document.name) : [],
  );
  const reached = new Set([...documents, ...served]);
  // A Set's iterator also visits what is added on the way.
  for (const document of reached) for (const next of relations.referencesOf(document)) reached.add(next);
  const guards = [...reached].flatMap((document) =>
    document.kind === 'Capability' ? relations.guardsOf(document) : [],
  );
  return [...reached.union(new Set(guards))];
}
