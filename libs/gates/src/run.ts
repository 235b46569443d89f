import { idOf, type Catalog, type Document, type Locate } from '#documents';
import { Rulebook } from '#policy';
import { GATES, type Finding, type Gate, type GateChecks } from './finding.ts';
import { journeyGates } from './journeys/gates.ts';
import { operationsGate } from './operations/gate.ts';
import { policyGate } from './policy/gate.ts';
import { riskGate } from './risk/gate.ts';
import { schemaGate } from './schema/gate.ts';

const CHECKS: Record<Gate, GateChecks> = {
  schema: schemaGate,
  risk: riskGate,
  policy: policyGate,
  operations: operationsGate,
};

export interface Report {
  /** No finding is an error. */
  passed: boolean;
  findings: Finding[];
}

/**
 * Passes a whole catalog through the four gates. What was found of a document is remembered by object, so a run
 * that is given the same objects again pays only for those that changed.
 */
export function runGates(catalog: Catalog, { locate }: { locate?: Locate } = {}): Report {
  const rulebook = new Rulebook(catalog);
  const describe = (document: Document): string => {
    const place = locate?.(document, []);
    return idOf(document) + (place ? ` (${place.file}:${place.line})` : '');
  };
  const findings: Finding[] = [];
  for (const gate of GATES) {
    const checks = [CHECKS[gate], journeyGates[gate]].flatMap((prepare) => prepare?.(rulebook, describe) ?? []);
    for (const document of catalog.documents) {
      for (const remark of checks.flatMap((check) => [...check(document)])) {
        findings.push({ gate, document: idOf(document), ...locate?.(document, remark.path), ...remark });
      }
    }
  }
  return reportOf(findings);
}

export function reportOf(findings: Finding[]): Report {
  return { passed: findings.every(({ severity }) => severity !== 'error'), findings };
}
