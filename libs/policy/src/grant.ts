import type { Capability, Entitlement } from '#documents';
import type { Caller } from './caller.ts';
import type { Holdings } from './ceilings.ts';
import type { Guard } from './guard.ts';
import type { Rulebook } from './rulebook.ts';

/** One caller's hold on one capability, at one moment. */
export interface Grant {
  readonly caller: Caller;
  readonly capability: Capability;
  /** The first that holds it, which gives `limits` and `rate`. */
  readonly entitlement: Entitlement;
  /** Has its backend, and so its domain, and its policies. */
  readonly guard: Guard;
  readonly nowMs: number;
}

/** Whether an entitlement of the caller's holds a capability in the way that its risk demands. */
export function confers(rulebook: Rulebook, caller: Caller, holdings: Holdings, capability: Capability): boolean {
  if (!holdings.has(capability)) return false;
  if (!caller.document) return capability.risk === 'R0';
  if (capability.risk < 'R3') return true;
  const domain = rulebook.catalog.domainOf(capability);
  if (capability.risk === 'R3') return holdings.isConfinedTo(domain);
  return caller.document.entitlements.every(({ name }) => rulebook.holdingsOf(name)?.isConfinedTo(domain) !== false);
}

/** The scopes that the capability asks for and the token lacks. */
export function missingScopes({ capability, caller }: Grant): string[] {
  return capability.scopes.filter((scope) => !caller.scopes.includes(scope));
}
