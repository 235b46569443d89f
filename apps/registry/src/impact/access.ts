import { ANONYMOUS, type Client } from '#documents';
import { type Relations, SIDES, type Sides } from './relations.ts';

export interface AccessChange {
  readonly clients: string[];
  readonly gained: string[];
  readonly lost: string[];
}

export interface Access {
  readonly changes: AccessChange[];
  readonly clientsLeftOut: number;
  /** All that decides who gains and loses what, in a form that grows only with the documents. */
  readonly causes: unknown;
}

type Holdings = Client['entitlements'];

/** Clients times capabilities can reach billions, so a report stops after this many names. */
const MOST_NAMES = 50_000;

/** Who gains and loses which capability. */
export function accessOf(sides: Sides): Access {
  const shifted = shiftedEntitlements(sides);
  const affected = clientNames(sides)
    .map((name) => ({ name, before: holdingsOf(name, sides.before), after: holdingsOf(name, sides.after) }))
    .filter(({ before, after }) => before !== after || after.some(({ name }) => shifted.has(name)));
  const alike = Map.groupBy(affected, ({ before, after }) => JSON.stringify([before, after]));

  const changes = new Map<string, AccessChange>();
  let [room, clientsLeftOut] = [MOST_NAMES, 0];
  for (const clients of alike.values()) {
    if (room <= 0) {
      clientsLeftOut += clients.length;
      continue;
    }
    const { gained, lost } = difference(clients[0]!, shifted, sides);
    if (gained.length + lost.length === 0) continue;
    room -= gained.length + lost.length;
    const same = JSON.stringify([gained, lost]);
    if (!changes.has(same)) changes.set(same, { clients: [], gained, lost });
    for (const { name } of clients) changes.get(same)!.clients.push(name);
  }
  return { changes: [...changes.values()], clientsLeftOut, causes: [[...shifted], affected] };
}

/** The entitlements that would grant something else, each with the capabilities that come or go. */
function shiftedEntitlements({ before, after }: Sides): Map<string, string[]> {
  const names = new Set([before, after].flatMap(({ catalog }) => [...catalog.all('Entitlement').keys()]));
  const shifts = [...names].sort().map((name): [string, string[]] => {
    return [name, [...new Set(before.heldBy(name).keys()).symmetricDifference(after.heldBy(name))].sort()];
  });
  return new Map(shifts.filter(([, keys]) => keys.length > 0));
}

function clientNames(sides: Sides): string[] {
  const names = new Set(SIDES.flatMap((side) => [...sides[side].catalog.all('Client').keys()]));
  return [...names.add(ANONYMOUS)].sort();
}

const NOTHING: Holdings = [];
const WITHOUT_TOKEN: Holdings = [{ name: ANONYMOUS }];

function holdingsOf(name: string, { catalog }: Relations): Holdings {
  return catalog.get('Client', name)?.entitlements ?? (name === ANONYMOUS ? WITHOUT_TOKEN : NOTHING);
}

function difference(
  holdings: Record<keyof Sides, Holdings>,
  shifted: Map<string, string[]>,
  sides: Sides,
): Omit<AccessChange, 'clients'> {
  const isKept = (holding: Holdings[number]): boolean =>
    SIDES.every((side) => holdings[side].some((other) => JSON.stringify(other) === JSON.stringify(holding)));
  const candidates = SIDES.flatMap((side) =>
    holdings[side].flatMap((holding) =>
      isKept(holding) ? (shifted.get(holding.name) ?? []) : [...sides[side].heldBy(holding.name).keys()],
    ),
  );
  const keys = [...new Set(candidates)].sort();
  const grantsOn = (side: keyof Sides): Set<string> =>
    new Set(keys.flatMap((key) => grantsOf(key, holdings[side], sides[side])));
  const [before, after] = [grantsOn('before'), grantsOn('after')];
  return { gained: [...after.difference(before)], lost: [...before.difference(after)] };
}

/** For whom a client has a capability: everybody, the users of some groups, or nobody. */
function grantsOf(key: string, holdings: Holdings, relations: Relations): string[] {
  const granting = holdings.filter(({ name }) => relations.heldBy(name).has(key));
  if (granting.some(({ groups }) => !groups)) return [key];
  return granting.flatMap(({ groups = [] }) => groups.map((group) => `${key} for ${group}`));
}
