import { type Capability, type Client, idOf, type Policy } from '#documents';
import { credentialsOf } from '#policy';
import { type Edit, verbOf } from '../catalog/state.ts';
import { SIDES, type Sides } from './relations.ts';

export interface DomainReview {
  readonly domain: string;
  readonly reasons: string[];
}

type Touch = [domains: Iterable<string>, reason: string];

const MOST_REASONS = 5;

/** The domains that must approve a change, and why. */
export function reviewersOf(edits: readonly Edit[], sides: Sides): DomainReview[] {
  const reasons = new Map<string, Set<string>>();
  // What the edits themselves do not show comes first, since only so many reasons are kept.
  const touches = [
    ...throughPolicies(sides),
    ...throughTokens(edits, sides),
    ...direct(edits, sides),
    ...throughEntitlements(sides),
  ];
  for (const [domains, reason] of touches) {
    for (const domain of domains) {
      const known = reasons.get(domain) ?? new Set();
      reasons.set(domain, known.size < MOST_REASONS ? known.add(reason) : known);
    }
  }
  if (reasons.size === 0 && edits.length > 0) return [{ domain: '*', reasons: ['its documents lead to no domain'] }];
  return [...reasons.keys()].sort().map((domain) => ({ domain, reasons: [...reasons.get(domain)!] }));
}

/** An edited document touches every domain that it leads to, as it was and as it will be. */
function* direct(edits: readonly Edit[], sides: Sides): Generator<Touch> {
  for (const edit of edits) {
    for (const side of SIDES) {
      const entry = edit[side];
      if (entry) yield [sides[side].domainsOf(entry.document), `${edit.id} is ${verbOf(edit)}`];
    }
  }
}

/** A policy that stays as it is can still come to rest on another fact, or to guard another domain. */
function* throughPolicies({ before, after }: Sides): Generator<Touch> {
  const definitions = (facts: Capability[], { catalog }: Sides['before']): unknown[] =>
    facts.flatMap((fact) => [fact, catalog.backendOf(fact)]);
  const isKept = (policy: Policy): boolean => before.catalog.get('Policy', policy.name) === policy;
  for (const policy of after.catalog.all('Policy').values().filter(isKept)) {
    const facts = after.factsOf(policy);
    if (facts.length === 0) continue;
    const guarded = after.domainsOfAll(after.guardedBy(policy));
    const earlier = definitions(before.factsOf(policy), before);
    if (definitions(facts, after).some((definition, at) => definition !== earlier[at])) {
      yield [guarded, `a fact that ${idOf(policy)} reads is changed`];
    }
    for (const domain of guarded.difference(before.domainsOfAll(before.guardedBy(policy)))) {
      const asked = after.domainsOfAll(facts);
      yield [[domain], `${idOf(policy)} would guard calls here, and read facts about them in ${[...asked].join(', ')}`];
      yield [asked, `${idOf(policy)} would read its facts for calls in ${domain}`];
    }
  }
}

/** A Client that names what another is known by can take over its tokens, and so lock it out or undo its revocation. */
function* throughTokens(edits: readonly Edit[], { before, after }: Sides): Generator<Touch> {
  const edited = edits.map((edit) => edit.after?.document).filter((document) => document?.kind === 'Client');
  const claims = new Map(
    edited.flatMap((client) =>
      credentialsOf(client).flatMap(([, values]) => values.map((value): [string, Client] => [value, client])),
    ),
  );
  if (claims.size === 0) return;
  for (const [name, other] of after.catalog.all('Client')) {
    if (before.catalog.get('Client', name) !== other) continue;
    // The last is the most particular: many workloads can share a client id.
    const [, knownBy] = credentialsOf(other).at(-1)!;
    for (const rival of knownBy.flatMap((value) => claims.get(value) ?? [])) {
      yield [after.domainsOf(other), `${idOf(rival)} could match the tokens of ${idOf(other)}`];
    }
  }
}

/** An entitlement that stays as it is can still change through a pattern, or through a new lowest major. */
function* throughEntitlements({ before, after }: Sides): Generator<Touch> {
  for (const [name, entitlement] of after.catalog.all('Entitlement')) {
    if (before.catalog.get('Entitlement', name) !== entitlement) continue;
    const held = before.domainsOf(entitlement);
    // Otherwise a domain could put its text before another's agents, by choosing a name that their pattern matches.
    for (const domain of after.domainsOf(entitlement).difference(held)) {
      yield [held, `${idOf(entitlement)} would reach into ${domain}`];
    }
    for (const [one, other, verb] of [
      [before, after, 'lose'],
      [after, before, 'gain'],
    ] as const) {
      for (const [key, capability] of one.heldBy(name)) {
        if (!other.heldBy(name).has(key))
          yield [one.domainsOf(capability), `${idOf(entitlement)} would ${verb} ${key}`];
      }
    }
  }
}
