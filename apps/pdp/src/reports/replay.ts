import { isJsonObject } from '#json';
import { type Answer, decide, type Snapshot } from '#policy';
import type { CallRecord, StoredRecord } from '#records';

export type RecordedCall = StoredRecord<CallRecord>;

/** These turn on the state of the bus at that moment, and come before any rule. */
const BEFORE_THE_RULES = ['client', 'lease', 'name', 'endpoint', 'withdrawn', 'headers', 'rate', 'resume'];
/** These are the entitlement's and the rules' own refusals. Any other came after the rules had let the call through. */
const OF_THE_RULES = ['entitlement', 'hidden', 'scope', 'schema', 'tier', 'rule', 'fact'];

/** Why a call cannot be decided again from its record, if it cannot. */
export function obstacleTo(record: RecordedCall): string | undefined {
  const step = record.reason?.step as string;
  if (BEFORE_THE_RULES.includes(step)) return `it was stopped before the rules, at the step ${step}`;
  if (!record.version || record.method === 'completion/complete') return 'no rule judged it';
  if (step === 'fact' && record.outcome !== 'deny') return 'a fact could not be read';
  if (!isJsonObject(record.arguments) || record.factsDigest) return 'its record does not hold its arguments and facts';
  return undefined;
}

/** The same function that `check` and `plan` use, given what the record holds. */
export function decideAgain(snapshot: Snapshot, record: RecordedCall): Answer {
  const { client, user, groups = [], scopes = [], senderConstrained = false, capability, version = '' } = record;
  return decide(snapshot, {
    client,
    user: user === null ? null : { name: user, groups: [...groups] },
    scopes: [...scopes],
    senderConstrained,
    capability: `${capability}@${Number.parseInt(version)}`,
    args: isJsonObject(record.arguments) ? record.arguments : {},
    facts: record.facts ?? {},
    nowMs: Date.parse(record.time),
  });
}

/** Whether the rules' answer is one that leads to what was recorded. The ledger and the backend have the rest to say. */
export function agrees({ outcome, reason, approval, replayOf }: RecordedCall, answer: Answer): boolean {
  if (OF_THE_RULES.includes(reason?.step as string)) {
    return answer.outcome === outcome && (!('reason' in answer) || answer.reason.step === reason?.step);
  }
  if ('reason' in answer) {
    // A call that alone exceeds a budget goes on to the ledger, which may refuse it for something else first.
    return (
      answer.reason.step === reason?.step ||
      (answer.reason.step === 'budget' && !answer.reason.error && reason !== undefined)
    );
  }
  if (!('approvals' in answer)) return false;
  if (approval) return answer.outcome === 'approval_required';
  return answer.outcome === 'allow' || reason !== undefined || replayOf !== undefined;
}
