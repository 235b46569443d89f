import type { Capability } from '#documents';
import { callerNamed, type Grant, grantAmong, type Snapshot, viewOf } from '#policy';

/** What a client can call now, with no user. It is asked of the same code that the PDP decides with. */
export interface Ceiling {
  isInCatalog(name: string): boolean;
  grantOf(name: string): Grant | undefined;
  all(): Capability[];
}

/** No profile is among the parameters, which is why none can raise it. */
export function ceilingOf(snapshot: Snapshot, client: string, nowMs: number): Ceiling {
  const { catalog } = snapshot.rulebook;
  const caller = callerNamed(snapshot, client, { user: null, scopes: [], senderConstrained: false });
  return {
    isInCatalog: (name) => catalog.majors(name).length > 0,
    grantOf: (name) =>
      caller.standing === 'known' ? grantAmong(snapshot, caller, catalog.majors(name), { nowMs }) : undefined,
    all() {
      if (caller.standing !== 'known') return [];
      // The orchestrator asks for each call's scopes, so the lack of one removes nothing here.
      const { grants, unscoped } = viewOf(snapshot, caller, { nowMs });
      return [...grants, ...unscoped].map(({ capability }) => capability);
    },
  };
}
