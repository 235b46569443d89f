import { capabilitiesUsedBy, entranceOf, isWrite } from '#documents';
import type { Agent, Capability, Catalog, Document, Journey } from '#documents';
import type { Rulebook } from '#policy';
import { error, note, type Remark } from '../finding.ts';
import { callsIn } from './calls.ts';

const SENSITIVITY = ['public', 'internal', 'confidential', 'restricted'];

export function checkRisk(rulebook: Rulebook, document: Document): Iterable<Remark> {
  if (document.kind === 'Capability') return checkEntrance(rulebook.catalog, document);
  return document.kind === 'Journey' || document.kind === 'Agent' ? checkCalls(rulebook, document) : [];
}

/** Whoever can set a journey going can cause all that it does, so that takes the controls of its riskiest action. */
function* checkEntrance(catalog: Catalog, capability: Capability): Generator<Remark> {
  const entrance = entranceOf(catalog, capability);
  const target = entrance && catalog.get(entrance.kind, entrance.name);
  if (!target) return;
  const used = entrance.operation === 'read' ? [] : capabilitiesUsedBy(catalog, target);
  const least = entrance.operation === 'start' || entrance.operation === 'signal' ? 'R2' : 'R1';
  const riskiest = used.reduce((worst, one) => (one.risk > worst.risk ? one : worst), capability);
  if (riskiest !== capability && riskiest.risk >= least) {
    yield error(['risk'], `must be at least ${riskiest.risk}, since ${target.name} can call ${riskiest.name}`);
  } else if (capability.risk < least) {
    yield error(['risk'], `must be at least ${least} to ${entrance.operation} ${target.name}`);
  }
  const shown = used.find(({ data }) => SENSITIVITY.indexOf(data) > SENSITIVITY.indexOf(capability.data));
  if (shown && entrance.operation === 'chat') {
    yield error(['data'], `must be at least ${shown.data}, since ${target.name} can repeat what ${shown.name} gives`);
  }
}

function* checkCalls(rulebook: Rulebook, document: Journey | Agent): Generator<Remark> {
  const client = rulebook.catalog.get('Client', document.client);
  const holdings = client?.entitlements.flatMap(({ name, groups }) => (!groups && rulebook.holdingsOf(name)) || []);
  for (const { name, path } of callsIn(document)) {
    const majors = rulebook.catalog.majors(name);
    if (path[0] === 'reads' && majors.some(isWrite)) yield error(path, `${name} is a write, and this must be R0 or R1`);
    if (majors.some(({ risk }) => risk === 'R4')) {
      yield error(path, `${name} is R4, which needs a sender-constrained token, and the orchestrator's are not`);
    }
    if (holdings && majors.length > 0 && !holdings.some((held) => majors.some((major) => held.has(major)))) {
      yield note(path, `${document.client} is not entitled to ${name}, so it is never offered`);
    }
  }
}
