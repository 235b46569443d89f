import {
  ANONYMOUS,
  capabilitiesUsedBy,
  type Capability,
  type Client,
  drivenBy,
  usedByHandler,
  usesOf,
} from '#documents';
import { type Caller, callerNamed, confers, type Holdings, type Rulebook } from '#policy';
import { oncePer } from '../once.ts';
import { EMPTY } from '#snapshots';

/** One way in which a client reaches a capability. */
export interface Way {
  readonly caller: Caller;
  readonly capability: Capability;
  /** What the client calls: the capability itself, or one whose policy, handler or journey leads to it. */
  readonly called: Capability;
  readonly holdings: Holdings;
  readonly groups: readonly string[] | undefined;
  /** If the call sets a journey or an agent to work: the way from the client that this runs as. */
  readonly onward?: Way | undefined;
}

export type Wanted = ReadonlySet<Capability> | ((capability: Capability) => boolean);

/** Asking each entitlement about this many capabilities is quicker than listing all that its patterns match. */
const FEW = 100;

/** Every client's name in order, with `anonymous` if callers without a token hold anything. */
export const clientsOf = oncePer(({ catalog }: Rulebook): string[] => {
  const tokenless = catalog.get('Entitlement', ANONYMOUS) ? [ANONYMOUS] : [];
  return [...new Set([...catalog.all('Client').keys(), ...tokenless])].sort();
});

/** A client at its strongest: not revoked, and acting for a user who is in every group that it names. */
export function strongestCaller(rulebook: Rulebook, client: string): Caller | undefined {
  const groups = entitlementsOf(rulebook, client).flatMap((held) => held.groups ?? []);
  const claims = { user: { name: '', groups }, scopes: [], senderConstrained: true };
  const caller = callerNamed({ ...EMPTY, rulebook }, client, claims);
  return caller.standing === 'known' ? caller : undefined;
}

/** Finds the ways to the wanted capabilities. It asks `confers`, as a decision does, and assumes that no rule denies. */
export class WayFinder {
  readonly #reachedBy: (holdings: Holdings) => Pick<Way, 'capability' | 'called' | 'onward'>[];

  constructor(
    private readonly rulebook: Rulebook,
    wanted: Wanted,
    throughJourneys = true,
  ) {
    const isWanted = typeof wanted === 'function' ? wanted : (capability: Capability) => wanted.has(capability);
    const leading = typeof wanted === 'function' || wanted.size > FEW ? undefined : leadingTo(rulebook, wanted);
    const heldBy = (holdings: Holdings): Capability[] =>
      leading && leading.length <= FEW ? leading.filter((called) => holdings.has(called)) : holdings.all();
    const reached = oncePer((called: Capability) => [
      ...[...reachedFrom(rulebook, called)].filter(isWanted).map((capability) => ({ capability, called })),
      ...(throughJourneys ? onwardFrom(rulebook, called, wanted) : []),
    ]);
    this.#reachedBy = oncePer((holdings: Holdings) => heldBy(holdings).flatMap(reached));
  }

  /** The riskiest first. */
  waysOf(client: string): Way[] {
    const { rulebook } = this;
    const caller = strongestCaller(rulebook, client);
    const ways: Way[] = [];
    // What an entitlement gives every caller, no later one gives anyone.
    const settled = new Set<Capability>();
    for (const { name, groups } of entitlementsOf(rulebook, client)) {
      const holdings = rulebook.holdingsOf(name);
      if (!caller || !holdings) continue;
      const open = this.#reachedBy(holdings).filter(
        ({ called }) => !settled.has(called) && confers(rulebook, caller, holdings, called),
      );
      for (const reached of open) {
        ways.push({ ...reached, caller, holdings, groups });
        if (!groups) settled.add(reached.called);
      }
    }
    return ways.sort(({ capability: a }, { capability: b }) => compare(b.risk, a.risk) || compare(a.name, b.name));
  }
}

function entitlementsOf({ catalog }: Rulebook, client: string): Client['entitlements'] {
  return catalog.get('Client', client)?.entitlements ?? [{ name: ANONYMOUS }];
}

/** The capabilities whose calls can reach the wanted ones. */
function leadingTo({ catalog }: Rulebook, wanted: ReadonlySet<Capability>): Capability[] {
  const handlers = handlersOf(catalog).filter((handler) =>
    usedByHandler(catalog, handler).some((used) => wanted.has(used)),
  );
  const targets = new Set([...wanted, ...handlers]);
  const readers = [...catalog.all('Policy').values()].filter(({ facts }) =>
    Object.values(facts).some((fact) => targets.has(catalog.capability(fact.capability) as Capability)),
  );
  const guarded = readers.flatMap(({ capabilities }) => capabilities.flatMap((pattern) => catalog.matching(pattern)));
  return [...new Set([...targets, ...guarded, ...entrancesOf(catalog)])];
}

const handlersOf = oncePer((catalog: Rulebook['catalog']) =>
  [...catalog.all('Capability').values()].filter((capability) => usesOf(catalog, capability).length > 0),
);

const entrancesOf = oncePer((catalog: Rulebook['catalog']) =>
  [...catalog.all('Capability').values()].filter((capability) => drivenBy(catalog, capability)),
);

/** What the journey or agent behind a capability both names and is entitled to. */
function onwardFrom(
  rulebook: Rulebook,
  called: Capability,
  wanted: Wanted,
): Pick<Way, 'capability' | 'called' | 'onward'>[] {
  const driven = drivenBy(rulebook.catalog, called);
  if (!driven) return [];
  const used = new Set(capabilitiesUsedBy(rulebook.catalog, driven));
  return new WayFinder(rulebook, wanted, false)
    .waysOf(driven.client)
    .filter((way) => used.has(way.called) && !way.groups)
    .map((onward) => ({ capability: onward.capability, called, onward }));
}

/** A capability, its facts, and what the handlers of any of those use. */
function reachedFrom(rulebook: Rulebook, called: Capability): Set<Capability> {
  const { catalog } = rulebook;
  const facts = rulebook.policiesOf(called).flatMap((policy) => Object.values(policy.facts));
  const dispatched = [called, ...facts.flatMap((fact) => catalog.capability(fact.capability) ?? [])];
  return new Set(dispatched.flatMap((capability) => [capability, ...usedByHandler(catalog, capability)]));
}

function compare(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
