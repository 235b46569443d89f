import { didYouMean, keyOf, type Capability, type Policy, type PolicyTest } from '#documents';
import {
  callerNamed,
  compileRules,
  decide,
  evaluateRule,
  factId,
  heldAmong,
  snapshotOf,
  TrialRulebook,
  type Answer,
  type Question,
  type Rulebook,
  type Snapshot,
} from '#policy';
import { validateInput } from '#schemas';
import { error, type Remark } from '../finding.ts';
import { noSuch } from '../references.ts';

const DEFAULT_NOW = '2025-01-01T12:00:00Z';

const ACCEPTED: Record<PolicyTest['expect'], Answer['outcome'][]> = {
  allow: ['allow'],
  approval_required: ['approval_required'],
  invalid: ['invalid'],
  hidden: ['not_found'],
  deny: ['deny', 'not_found', 'forbidden'],
};

/** Runs a policy's tests through the PDP's own function, and sees that each rule fires in one. */
export function* runTests(rulebook: Rulebook, policy: Policy, guarded: Capability[]): Generator<Remark> {
  const snapshot = { ...snapshotOf(rulebook.catalog), rulebook: new TrialRulebook(rulebook, policy) };
  const fired = new Set<number>();
  let allRan = true;
  for (const [index, test] of policy.tests.entries()) {
    const flaws = [...checkTest(snapshot, policy, test, guarded)];
    yield* flaws.map((flaw) => ({ ...flaw, path: ['tests', index, ...flaw.path] }));
    allRan &&= flaws.length === 0;
    if (flaws.length > 0) continue;

    const question = questionOf(snapshot, policy, test, guarded);
    const answer = decide(snapshot, question);
    for (const rule of firedRules(snapshot, policy, question, answer)) fired.add(rule);
    if (ACCEPTED[test.expect].includes(answer.outcome)) continue;
    const title = test.name ? `"${test.name}" ` : '';
    yield error(['tests', index], `${title}expects ${test.expect}, but gets ${explain(snapshot, question, answer)}`);
  }
  for (const [index, { deny }] of policy.rules.entries()) {
    if (!allRan || fired.has(index)) continue;
    const outcome = deny === undefined ? 'approval_required' : 'deny';
    yield error(['rules', index], `fires in no test; add one in which it is true, with "expect: ${outcome}"`);
  }
}

function* checkTest(snapshot: Snapshot, policy: Policy, test: PolicyTest, guarded: Capability[]): Generator<Remark> {
  const { catalog } = snapshot.rulebook;
  if (!catalog.get('Client', test.client) && callerNamed(snapshot, test.client, claimsOf(test)).standing !== 'known') {
    yield noSuch(catalog, 'Client', test.client, ['client']);
  }
  if (candidatesOf(snapshot, test, guarded).length === 0) {
    yield error(['capability'], `this policy does not guard ${test.capability ?? 'any capability'}`, 'Capability');
  }
  const names = Object.keys(policy.facts);
  for (const name of Object.keys(test.facts).filter((given) => !names.includes(given))) {
    yield error(['facts', name], `this policy has no such fact${didYouMean(name, names)}`);
  }
}

function claimsOf({ user, groups }: PolicyTest): Pick<Question, 'user' | 'scopes' | 'senderConstrained'> {
  const person =
    user || groups ? { name: user?.name ?? 'someone', groups: [...(user?.groups ?? []), ...(groups ?? [])] } : null;
  return { user: person, scopes: [], senderConstrained: true };
}

function candidatesOf(
  { rulebook }: Snapshot,
  { capability }: PolicyTest,
  guarded: Capability[],
): readonly Capability[] {
  return capability ? rulebook.catalog.meanings(capability).filter((meant) => guarded.includes(meant)) : guarded;
}

/** A test is about the rules, so its token has whatever the capability asks of one. */
function questionOf(snapshot: Snapshot, policy: Policy, test: PolicyTest, guarded: Capability[]): Question {
  const { client, args } = test;
  const nowMs = Date.parse(test.now ?? DEFAULT_NOW);
  const caller = callerNamed(snapshot, client, claimsOf(test));
  const isHeld = (candidate: Capability): boolean =>
    caller.standing === 'known' && !!heldAmong(snapshot, caller, [candidate], nowMs);
  const candidates = candidatesOf(snapshot, test, guarded);
  const capability =
    candidates.find((candidate) => isHeld(candidate) && !validateInput(candidate.input, args)) ??
    candidates.find(isHeld) ??
    candidates[0]!;
  const facts = Object.fromEntries(
    Object.keys(policy.facts).map((name) => [factId(policy, name), test.facts[name] ?? null]),
  );
  return { ...claimsOf(test), scopes: capability.scopes, client, capability: keyOf(capability), args, facts, nowMs };
}

/** A rule fires when it is true and the outcome is its own. One that fails to evaluate has shown nothing. */
function firedRules(snapshot: Snapshot, policy: Policy, question: Question, { outcome }: Answer): number[] {
  const caller = callerNamed(snapshot, question.client, question);
  const meanings = snapshot.rulebook.catalog.meanings(question.capability);
  const grant = caller.standing === 'known' && heldAmong(snapshot, caller, meanings, question.nowMs);
  if (!grant) return [];
  return compileRules(policy).flatMap((compiled, index) => {
    const isOwn = ACCEPTED[compiled.rule.deny === undefined ? 'approval_required' : 'deny'].includes(outcome);
    return isOwn && evaluateRule(compiled, grant, question.args, question.facts) === true ? [index] : [];
  });
}

function explain(snapshot: Snapshot, question: Question, answer: Answer): string {
  const caller = callerNamed(snapshot, question.client, question);
  if (caller.standing !== 'known') return `deny: ${caller.why}`;
  if (answer.outcome === 'invalid') return `invalid: ${answer.message}`;
  if ('reason' in answer) {
    const { step, name = step, error: why } = answer.reason;
    return `${answer.outcome} from ${name}${why ? `, which fails: ${why}` : ''}`;
  }
  if ('approvals' in answer)
    return [answer.outcome, ...answer.approvals.slice(0, 1).map(({ name }) => name)].join(' from ');
  const isHeld = heldAmong(snapshot, caller, snapshot.rulebook.catalog.meanings(question.capability), question.nowMs);
  return `hidden: ${isHeld ? 'a rule hides' : `${caller.client} does not hold, for this user,`} ${question.capability}`;
}
