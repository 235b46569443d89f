import type { Capability, Catalog, Policy } from '#documents';
import type { Rulebook } from '#policy';
import { schemaProblems } from '#schemas';
import { error, type GateChecks, type Remark } from '../finding.ts';
import { Memory } from '../remembered.ts';
import { checkExpressions } from './expressions.ts';
import { checkFacts } from './facts.ts';
import { runTests } from './tests.ts';

const memory = new Memory();

/** Expressions fit what they read, the tests pass, and each rule fires in one. */
export const policyGate: GateChecks = (rulebook) => (policy) => {
  if (policy.kind !== 'Policy') return [];
  const { catalog } = rulebook;
  const guarded = [...new Set(policy.capabilities.flatMap((pattern) => catalog.matching(pattern)))];
  const read = Object.values(policy.facts).map(({ capability }) => catalog.capability(capability));
  const involved = [...guarded, ...read].filter((capability) => capability !== undefined);
  const inputs = [
    ...involved,
    ...involved.map((capability) => catalog.backendOf(capability)),
    ...callersIn(catalog, policy),
  ];
  return memory.recall([policy, ...inputs], () => checkPolicy(rulebook, policy, guarded, involved));
};

function* checkPolicy(
  rulebook: Rulebook,
  policy: Policy,
  guarded: Capability[],
  involved: Capability[],
): Generator<Remark> {
  const { catalog } = rulebook;
  // The schema gate reports these, and nothing can be learnt from running them.
  if (!involved.every((capability) => isSound(catalog, capability))) return;
  const remarks = [
    ...checkNames(policy),
    ...checkFacts(catalog, policy),
    ...checkExpressions(catalog, policy, guarded),
  ];
  yield* remarks;
  if (remarks.every(({ severity }) => severity === 'note')) yield* runTests(rulebook, policy, guarded);
}

function isSound(catalog: Catalog, capability: Capability): boolean {
  return catalog.backendOf(capability) !== undefined && schemaProblems(capability.input).length === 0;
}

function* checkNames(policy: Policy): Generator<Remark> {
  for (const key of ['rules', 'budgets'] as const) {
    const names = policy[key].map(({ name }) => name);
    for (const [index, name] of names.entries()) {
      if (name && names.indexOf(name) < index) yield error([key, index, 'name'], `"${name}" is used twice`);
    }
  }
}

function callersIn(catalog: Catalog, { tests }: Policy): unknown[] {
  return tests.flatMap(({ client: name }) => {
    const client = catalog.get('Client', name);
    const entitlements = client?.entitlements ?? [{ name }];
    return [client, ...entitlements.map((held) => catalog.get('Entitlement', held.name))];
  });
}
