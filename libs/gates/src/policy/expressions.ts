import { leavesOf, type Capability, type Catalog, type Leaf, type Policy } from '#documents';
import { compileExpression, type Shape, type Shapes } from '#expressions';
import { error, note, type Remark } from '../finding.ts';
import { ANY, checkExpression, record, shapeOfArguments, shapeOfResult } from '../shapes.ts';

const STRING: Shape = { type: 'string' };
const CONTEXT: Shapes = {
  limits: { type: 'map' },
  client: record({ name: STRING }),
  user: record({ name: STRING, groups: { type: 'list', item: () => STRING } }),
  capability: record({
    name: STRING,
    version: STRING,
    risk: STRING,
    data: STRING,
    domain: STRING,
    cost: { type: 'number' },
  }),
  now: { type: 'timestamp' },
};

/** An expression that asks what it has been given may name arguments that only some of its capabilities have. */
const LOOKS_FIRST = /\bhas\(|\.\?|\[\?|\bin args\b|\bcapability\./;

/** Checks each expression of a policy against the arguments of every capability that it guards. */
export function* checkExpressions(catalog: Catalog, policy: Policy, guarded: Capability[]): Generator<Remark> {
  const facts = record(
    Object.fromEntries(
      Object.entries(policy.facts).map(([name, fact]) => [
        name,
        shapeOfResult(catalog.capability(fact.capability)?.result),
      ]),
    ),
  );
  const distinct = [...new Map(guarded.map((capability) => [JSON.stringify(capability.input), capability])).values()];

  for (const [name, { args }] of Object.entries(policy.facts)) {
    for (const leaf of leavesOf(args, ['facts', name, 'args'])) yield* checkAgainst(distinct, leaf, CONTEXT);
  }
  for (const [index, { deny, approval }] of policy.rules.entries()) {
    const leaf = { path: ['rules', index, deny === undefined ? 'approval' : 'deny'], source: deny ?? approval! };
    yield* checkAgainst(distinct, leaf, { facts, ...CONTEXT }, 'boolean');
  }
  for (const [index, budget] of policy.budgets.entries()) {
    for (const key of ['amount', 'max', 'per'] as const) {
      const leaf = { path: ['budgets', index, key], source: budget[key] };
      yield* checkAgainst(distinct, leaf, { facts, ...CONTEXT }, key === 'per' ? undefined : 'number');
    }
  }
}

function checkAgainst(capabilities: Capability[], leaf: Leaf, variables: Shapes, type?: string): Remark[] {
  const general = checkExpression(leaf, { args: ANY, ...variables }, type);
  if (general.length > 0 || !compileExpression(leaf.source).reads('args')) return general;

  const remarks = capabilities.map((capability) =>
    checkExpression(leaf, { args: shapeOfArguments(capability), ...variables }, type),
  );
  if (LOOKS_FIRST.test(leaf.source)) {
    const gist = ({ message }: Remark): string => message.split(';')[0]!;
    return (remarks[0] ?? []).filter((remark) =>
      remarks.every((others) => others.some((other) => gist(other) === gist(remark))),
    );
  }
  const failing = remarks.findIndex((found) => found.length > 0);
  if (failing < 0) return noteOptional(capabilities, leaf);
  return remarks[failing]!.map(({ path, message }) => error(path, `for ${capabilities[failing]!.name}, ${message}`));
}

function noteOptional(capabilities: Capability[], { path, source }: Leaf): Remark[] {
  const isOptional = (name: string): boolean =>
    capabilities.some(({ input: { required } }) => !Array.isArray(required) || !required.includes(name));
  const [, name] =
    compileExpression(source).paths.find(([root, field]) => root === 'args' && field && isOptional(field)) ?? [];
  return name
    ? [note(path, `a call that leaves out "${name}" can be denied here; has(args.${name}) tells if it is given`)]
    : [];
}
