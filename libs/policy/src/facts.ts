import { isWrite, type Capability, type Policy } from '#documents';
import { compileTemplate, ExpressionError } from '#expressions';
import type { JsonObject } from '#json';
import { validateInput } from '#schemas';
import type { Grant } from './grant.ts';
import { factUnavailable, failure, type Refusal } from './refusal.ts';
import { attempt, factId, variablesOf } from './rules.ts';
import { isWithdrawn, type Snapshot } from './snapshot.ts';

export interface FactRequest {
  /** `policy.name`: the key of its value among the facts. */
  id: string;
  policy: string;
  name: string;
  capability: Capability;
  args: JsonObject;
}

/** What must be read from the systems of record before a call can be judged. */
export function factsNeeded(snapshot: Snapshot, grant: Grant, args: JsonObject): FactRequest[] | Refusal {
  const requests: FactRequest[] = [];
  for (const policy of grant.guard.policies) {
    for (const name of Object.keys(policy.facts)) {
      const request = requestOf(snapshot, grant, args, policy, name);
      if ('outcome' in request) return request;
      requests.push(request);
    }
  }
  return requests;
}

function requestOf(
  snapshot: Snapshot,
  grant: Grant,
  args: JsonObject,
  policy: Policy,
  name: string,
): FactRequest | Refusal {
  const fact = policy.facts[name]!;
  const reason = { step: 'fact', policy: policy.name, name } as const;
  const capability = snapshot.rulebook.catalog.capability(fact.capability);
  if (!capability || isWrite(capability)) return failure(reason, `${fact.capability} is not a read`);
  if (isWithdrawn(snapshot, capability, grant.nowMs)) {
    return factUnavailable(policy.name, name, `${fact.capability} is revoked, quarantined or past its sunset`);
  }
  const factArgs = attempt(() => compileTemplate(fact.args)(variablesOf(grant, policy, args)) as JsonObject);
  if (factArgs instanceof ExpressionError) return failure(reason, factArgs.message);
  const problem = validateInput(capability.input, factArgs);
  if (problem) return failure(reason, `its arguments do not fit ${fact.capability}: ${problem}`);
  return { id: factId(policy, name), policy: policy.name, name, capability, args: factArgs };
}
