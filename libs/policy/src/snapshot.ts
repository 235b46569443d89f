import { keyOf, type Capability, type Catalog } from '#documents';
import { Rulebook } from './rulebook.ts';

export interface Revoked {
  clients: ReadonlySet<string>;
  users: ReadonlySet<string>;
  /** Names, which cover every major, or `name@major`. */
  capabilities: ReadonlySet<string>;
}

/** All that a decision is made from. `{ ...snapshot, revoked }` changes one part and keeps what is compiled. */
export interface Snapshot {
  readonly rulebook: Rulebook;
  readonly revoked: Revoked;
  /** As `name@major`. */
  readonly quarantined: ReadonlySet<string>;
}

const NONE: ReadonlySet<string> = new Set();

export function snapshotOf(catalog: Catalog, state: Partial<Omit<Snapshot, 'rulebook'>> = {}): Snapshot {
  const { revoked = { clients: NONE, users: NONE, capabilities: NONE }, quarantined = NONE } = state;
  return { rulebook: new Rulebook(catalog), revoked, quarantined };
}

/** Whether nobody may reach a capability, be it as a call or as a fact. */
export function isWithdrawn(
  { rulebook, revoked, quarantined }: Snapshot,
  capability: Capability,
  nowMs: number,
): boolean {
  const guard = rulebook.guardOf(capability);
  if (!guard || nowMs >= guard.sunsetMs) return true;
  if (revoked.capabilities.size + quarantined.size === 0) return false;
  return [capability, ...guard.uses].some((reached) => {
    const key = keyOf(reached);
    return revoked.capabilities.has(reached.name) || revoked.capabilities.has(key) || quarantined.has(key);
  });
}
