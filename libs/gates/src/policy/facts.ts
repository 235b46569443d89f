import { didYouMean, isWrite, type Catalog, type Policy } from '#documents';
import { error, type Remark } from '../finding.ts';
import { noSuch } from '../references.ts';
import { shapeOfArguments } from '../shapes.ts';

export function* checkFacts(catalog: Catalog, policy: Policy): Generator<Remark> {
  for (const [name, fact] of Object.entries(policy.facts)) {
    const path = ['facts', name, 'capability'];
    const capability = catalog.capability(fact.capability);
    if (!capability) {
      yield noSuch(catalog, 'Capability', fact.capability, path);
      continue;
    }
    if (isWrite(capability)) yield error(path, `${fact.capability} is ${capability.risk}, and a fact must be R0 or R1`);
    if (capability.type !== 'tool')
      yield error(path, `${fact.capability} is a ${capability.type}, and a fact must be a tool`);
    if (catalog.backendOf(capability)?.auth?.type === 'exchange') {
      const remedy = 'declare a second Backend, with a credential of its own, for facts';
      yield error(
        path,
        `the backend of ${fact.capability} needs the caller's token, which no fact is read with; ${remedy}`,
      );
    }

    const { closed, fields = new Map() } = shapeOfArguments(capability);
    for (const given of closed ? Object.keys(fact.args).filter((key) => !fields.has(key)) : []) {
      yield error(
        ['facts', name, 'args', given],
        `${fact.capability} has no such argument${didYouMean(given, fields.keys())}`,
      );
    }
    for (const required of [capability.input.required].flat()) {
      if (typeof required !== 'string' || Object.hasOwn(fact.args, required)) continue;
      yield error(['facts', name, 'args'], `must give "${required}", which ${fact.capability} requires`);
    }
  }
}
