import type { Gate, GateChecks } from '../finding.ts';
import { checkExpressions } from './expressions.ts';
import { checkReferences } from './references.ts';
import { checkRisk } from './risk.ts';

/** What each gate also asks of journeys, agents and the capabilities that lead to them. */
export const journeyGates: Partial<Record<Gate, GateChecks>> = {
  schema:
    ({ catalog }) =>
    (document) =>
      checkReferences(catalog, document),
  risk: (rulebook) => (document) => checkRisk(rulebook, document),
  policy: () => checkExpressions,
};
