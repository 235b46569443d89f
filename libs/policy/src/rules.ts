import { ExpressionError, type Variables } from '#expressions';
import type { Json, JsonObject } from '#json';
import type { Policy } from '#documents';
import type { CompiledRule } from './guard.ts';
import type { Grant } from './grant.ts';

/** What was read for a call, by the `id` of each request. */
export type Facts = Readonly<JsonObject>;

export function factId(policy: Policy, name: string): string {
  return `${policy.name}.${name}`;
}

/** What a policy's expressions see. Each policy sees only its own facts. */
export function variablesOf(grant: Grant, policy: Policy, args?: JsonObject, facts?: Facts): Variables {
  const own = facts && Object.keys(policy.facts).map((name): [string, Json?] => [name, facts[factId(policy, name)]]);
  return {
    args,
    facts: own && Object.fromEntries(own),
    limits: grant.entitlement.limits,
    client: { name: grant.caller.client },
    user: grant.caller.user,
    capability: grant.guard.variable,
    now: new Date(grant.nowMs),
  };
}

/** Whether a rule's condition holds, or why that cannot be told. */
export function evaluateRule(
  rule: CompiledRule,
  grant: Grant,
  args?: JsonObject,
  facts?: Facts,
): boolean | ExpressionError {
  return attempt(() => rule.condition.test(variablesOf(grant, rule.policy, args, facts)));
}

export function attempt<Value>(evaluate: () => Value): Value | ExpressionError {
  try {
    return evaluate();
  } catch (error) {
    if (error instanceof ExpressionError) return error;
    throw error;
  }
}
