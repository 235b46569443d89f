import { isWrite, type Backend, type Capability, type Policy, type Rule } from '#documents';

/** What a capability lacks of the controls that its risk demands, each as the rest of a sentence about it. */
export function unmetDemands(capability: Capability, backend: Backend, policies: readonly Policy[]): string[] {
  if (!isWrite(capability)) return [];
  const { risk, unrestricted, elicitation, sampling } = capability;
  const tested = policies.filter(({ tests, rules, budgets }) => tests.length > 0 && rules.length + budgets.length > 0);
  const approvals = tested.flatMap(({ rules }) => rules).filter(({ approval }) => approval !== undefined);
  const demands: [applies: boolean, met: boolean, need: string][] = [
    [
      risk === 'R2',
      tested.length > 0 || !!unrestricted,
      'needs a Policy with a rule and tests, or "unrestricted: <reason>"',
    ],
    [risk === 'R3', approvals.length > 0, 'needs a Policy with an "approval" rule and tests'],
    [risk === 'R4', approvals.some(alwaysAsks), 'needs a Policy with tests and the rule "approval: true"'],
    [risk === 'R4', backend.auth !== undefined, `needs a backend that authenticates: give ${backend.name} an "auth"`],
    [risk !== 'R2', !elicitation && !sampling, 'cannot relay elicitation or sampling, whose answers no policy sees'],
  ];
  return demands.filter(([applies, met]) => applies && !met).map(([, , need]) => `is ${risk}, so it ${need}`);
}

function alwaysAsks({ approval }: Rule): boolean {
  return approval?.trim() === 'true';
}
