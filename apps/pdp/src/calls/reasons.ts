import type { JsonObject } from '#json';
import { type Caller, evaluateRule, heldAmong, isWithdrawn, type Occasion, type Snapshot } from '#policy';
import type { Intent } from './intent.ts';

/** What decided a refusal, for the record: the `step`, and whatever that step has to say. */
export type Reason = JsonObject;

export const CUT_OFF = {
  outcome: 'unavailable',
  message: 'The bus cannot confirm that this access is still granted, so nothing was done. Try again in a minute.',
  reason: { step: 'lease' },
};

export const LEDGER_DOWN = {
  outcome: 'unavailable',
  message: 'The bus cannot put this call on record just now, so nothing was done. Try again shortly.',
  reason: { step: 'ledger' },
};

export const OVERTAKEN = {
  outcome: 'unavailable',
  message: 'Access changed while this call was waiting, so nothing was done. Try it again.',
  reason: { step: 'overtaken' },
};

/** Why a name is outside a caller's view. The caller is never told. */
export function whyUnseen(
  snapshot: Snapshot,
  caller: Caller,
  { candidates }: Intent,
  { nowMs, domain }: Occasion,
): Reason {
  if (candidates.length === 0) return { step: 'name' };
  const held = heldAmong(snapshot, caller, candidates, nowMs);
  if (!held) return { step: 'entitlement' };
  if (domain && domain !== held.guard.backend.domain) return { step: 'endpoint' };
  const rule = held.guard.hiding.find((hiding) => evaluateRule(hiding, held) !== false);
  if (!rule || isWithdrawn(snapshot, held.capability, nowMs)) return { step: 'withdrawn' };
  return { step: 'hidden', policy: rule.policy.name, name: rule.name, expression: rule.condition.source };
}
