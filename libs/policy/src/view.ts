import { majorOf, wireNameOf, type Capability } from '#documents';
import type { Caller } from './caller.ts';
import { confers, missingScopes, type Grant } from './grant.ts';
import { evaluateRule } from './rules.ts';
import { isWithdrawn, type Snapshot } from './snapshot.ts';

/** When, and through which endpoint, a caller asks. */
export interface Occasion {
  nowMs: number;
  /** Narrows the view to one domain. */
  domain?: string;
}

export interface View {
  /** What the caller is shown, in order of name. */
  grants: Grant[];
  /** What it would be shown too if its token had more scopes. */
  unscoped: Grant[];
  /** Until when it stays true: no later than now if it turns on the time of day. */
  validUntilMs: number;
}

/** The capability that a tool's or a prompt's name means to this caller, if it is within their view. */
export function resolve(
  snapshot: Snapshot,
  caller: Caller,
  type: Capability['type'],
  wireName: string,
  occasion: Occasion,
): Grant | undefined {
  const candidates = snapshot.rulebook.catalog.withWireName(wireName).filter((candidate) => candidate.type === type);
  return grantAmong(snapshot, caller, candidates, occasion);
}

/** The one that the caller holds of several majors, if it is within their view. Scopes are not looked at. */
export function grantAmong(
  snapshot: Snapshot,
  caller: Caller,
  candidates: readonly Capability[],
  occasion: Occasion,
): Grant | undefined {
  const grant = heldAmong(snapshot, caller, candidates, occasion.nowMs);
  return grant && isVisible(snapshot, grant, occasion) ? grant : undefined;
}

export function viewOf(snapshot: Snapshot, caller: Caller, occasion: Occasion): View {
  const ceiling = new Set(caller.holdings.flatMap((holdings) => holdings.all()));
  const held = [...Map.groupBy(ceiling, addressOf).values()]
    .map((candidates) => heldAmong(snapshot, caller, candidates, occasion.nowMs))
    .filter((grant) => grant !== undefined);
  const visible = held.filter((grant) => isVisible(snapshot, grant, occasion)).sort(byName);
  return {
    grants: visible.filter((grant) => missingScopes(grant).length === 0),
    unscoped: visible.filter((grant) => missingScopes(grant).length > 0),
    validUntilMs: held.reduce((until, grant) => Math.min(until, nextChangeMs(grant)), Infinity),
  };
}

/** Everything about a caller that shapes their view of one snapshot: equal keys, equal views. */
export function viewKey({ rulebook }: Snapshot, caller: Caller, domain = ''): string {
  const entitlements = caller.holdings.map(({ entitlement }) => entitlement.name);
  const user = rulebook.hidesByUser ? caller.user : undefined;
  return JSON.stringify([caller.client, !caller.document, entitlements, caller.scopes, domain, user]);
}

/** The first entitlement that holds any decides. If it holds two, the later major is the one that was pinned. */
export function heldAmong(
  { rulebook }: Snapshot,
  caller: Caller,
  candidates: readonly Capability[],
  nowMs: number,
): Grant | undefined {
  const latestFirst = candidates.length > 1 ? candidates.toSorted((a, b) => majorOf(b) - majorOf(a)) : candidates;
  for (const holdings of caller.holdings) {
    const capability = latestFirst.find((candidate) => confers(rulebook, caller, holdings, candidate));
    const guard = capability && rulebook.guardOf(capability);
    if (guard) return { caller, capability, entitlement: holdings.entitlement, guard, nowMs };
  }
  return undefined;
}

function isVisible(snapshot: Snapshot, grant: Grant, { domain, nowMs }: Occasion): boolean {
  if (domain && grant.guard.backend.domain !== domain) return false;
  if (isWithdrawn(snapshot, grant.capability, nowMs)) return false;
  return grant.guard.hiding.every((rule) => evaluateRule(rule, grant) === false);
}

function nextChangeMs({ guard, nowMs }: Grant): number {
  if (guard.hiding.some(({ condition }) => condition.reads('now'))) return nowMs;
  return guard.sunsetMs > nowMs ? guard.sunsetMs : Infinity;
}

function addressOf(capability: Capability): string {
  return `${capability.type} ${capability.uri ?? wireNameOf(capability)}`;
}

function byName({ capability: a }: Grant, { capability: b }: Grant): number {
  if (a.name === b.name) return majorOf(a) - majorOf(b);
  return a.name < b.name ? -1 : 1;
}
