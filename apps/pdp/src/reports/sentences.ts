import type { Json, JsonObject } from '#json';
import type { Clearance } from '#policy';
import type { CallRecord } from '#records';

type Words = Record<string, string | undefined>;

const ruleOf = ({ name, policy, expression }: Words): string => `${name} of the policy ${policy} (${expression})`;

/** What each step says of a refusal, from the members of its reason. */
const STEPS: Record<string, (reason: Words) => string> = {
  client: ({ error }) => `The caller was turned away: ${error}.`,
  lease: () => 'The PDP was cut off from the current revocations.',
  name: () => 'No capability has that name.',
  entitlement: () => 'None of the client’s entitlements gives it to this caller.',
  endpoint: () => 'It was called through another domain’s endpoint.',
  withdrawn: () => 'It was revoked, quarantined or past its sunset.',
  hidden: (reason) => `It was hidden from this caller by ${ruleOf(reason)}.`,
  scope: ({ missing }) => `The token lacked the scopes ${missing}.`,
  headers: ({ error }) => `${error}`,
  rate: ({ rate }) => `The caller had reached the entitlement’s rate of ${rate}.`,
  schema: () => 'The arguments did not fit the input schema.',
  tier: ({ error }) => `Its risk tier refused it: ${error}.`,
  rule: (reason) =>
    reason.error
      ? `It was denied because ${ruleOf(reason)} could not be evaluated: ${reason.error}.`
      : `It was denied by ${ruleOf(reason)}.`,
  fact: ({ name, policy, error }) => `The fact ${name} of the policy ${policy} could not be had: ${error}`,
  authzen: ({ error, context }) =>
    error ? `The outside PDP was asked, and ${error}.` : `The outside PDP said no, with the context ${context}.`,
  budget: ({ policy, name, spent, max, error }) => {
    const sums = spent ? `${spent} of ${max} was already spent` : 'it would go past the maximum';
    return `The budget ${name} of the policy ${policy} refused it: ${error ?? sums}.`;
  },
  idempotency: ({ earlier, expression }) =>
    earlier
      ? `Its idempotency key had been used with other arguments, by ${earlier}.`
      : `The arguments did not give ${expression}.`,
  retry: ({ earlier }) => `It repeated ${earlier}, whose outcome is unknown, so it was not sent.`,
  approval: ({ policy, rule }) => `It had to wait for the approval that the policy ${policy} demands (${rule}).`,
  rejection: () => 'An approver had rejected it.',
  pending: ({ limit }) => `The caller already had ${limit} calls waiting for approval.`,
  resume: ({ approval, status }) => `It asked to resume the approval ${approval}, which was ${status}.`,
  ledger: () => 'The ledger did not answer, so it could not be admitted.',
  overtaken: () => 'While it waited, access was revoked or the gateway went away.',
};

export function refusalSentence(reason: JsonObject): string {
  const spell = (value: Json): string => (typeof value === 'string' ? value : JSON.stringify(value));
  const words = Object.fromEntries(
    Object.entries(reason).flatMap(([key, value]) => (value === undefined ? [] : [[key, spell(value)]])),
  );
  return STEPS[words.step ?? '']?.(words) ?? `It was refused: ${JSON.stringify(reason)}.`;
}

export function clearanceSentences({ approvals, charges }: Clearance): string[] {
  return [
    'No rule denies it.',
    ...approvals.map(({ by, approvers, ...rule }) => {
      const from = by.length > 0 ? ` from ${by.join(' or ')}` : '';
      const { name, policy, expression } = rule;
      return `It needs ${approvers === 1 ? 'an approver' : `${approvers} approvers`}${from}, by ${ruleOf({ name, policy, expression })}.`;
    }),
    ...charges.map(
      ({ amount, name, policy, max }) =>
        `It counts ${amount} against the budget ${name} of the policy ${policy}, whose maximum is ${max}.`,
    ),
  ];
}

/** A recorded call in plain words. `clearance` is what its rules said, where they let it through. */
export function callSentences(record: CallRecord, clearance: Clearance | undefined): string[] {
  const { time, client, user, capability, outcome, entitlement, reason, approval, replayOf } = record;
  const caller = user === null ? client : `${client}, acting for ${user},`;
  return [
    `At ${time} ${caller} asked for ${capability}. The outcome was ${outcome}.`,
    entitlement &&
      `The entitlement ${entitlement} gave it that ${record.risk} capability (revision ${record.revision}, ceiling version ${record.entitlementVersion}).`,
    record.arguments !== undefined && `Its arguments were ${JSON.stringify(record.arguments)}.`,
    ...Object.entries(record.facts ?? {}).map(([id, value]) => `The fact ${id} was ${JSON.stringify(value)}.`),
    ...(clearance ? clearanceSentences(clearance) : []),
    reason && refusalSentence(reason),
    approval && (reason ? `The approval is ${approval}.` : `It used the approval ${approval}.`),
    replayOf && `It was a retry, and was given the result of ${replayOf}.`,
    record.isError && 'The backend answered with an error.',
    !reason && outcome !== 'allow' && failureSentence(record),
  ].filter((sentence) => typeof sentence === 'string');
}

function failureSentence({ revision, outcome, notSent }: CallRecord): string {
  if (outcome === 'connect_required') return 'The user had not connected their account at the backend.';
  if ((outcome as string) === 'running') return 'It was admitted, and has not ended yet.';
  if (revision === 0) return 'No PDP answered the gateway, so nothing was decided.';
  return notSent
    ? 'It was permitted, but never reached the backend.'
    : 'It was permitted, but no answer came from the backend.';
}
