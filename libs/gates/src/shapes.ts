import { didYouMean, type Capability, type Leaf } from '#documents';
import { compileExpression, ExpressionError, type Shape, type Shapes } from '#expressions';
import { isJsonObject, type Json, type JsonObject } from '#json';
import { facetsOf, isOpen, propertiesOf } from '#schemas';
import { error, type Remark } from './finding.ts';

export const ANY: Shape = { type: 'any' };

const TYPES: Record<string, string> = { integer: 'number', array: 'list', object: 'map' };

export function record(fields: Shapes): Shape {
  return {
    type: 'map',
    closed: true,
    fields: new Map(Object.entries(fields).map(([name, shape]) => [name, () => shape])),
  };
}

export function shapeOfArguments({ input }: Capability): Shape {
  return shapeOf(input, input);
}

function shapeOf(schema: Json | undefined, root: JsonObject): Shape {
  const facets = facetsOf(schema, root);
  const types = new Set(facets.flatMap(({ type }) => (type ?? []) as string[]).map((type) => TYPES[type] ?? type));
  types.delete('null');
  const properties = propertiesOf(facets);
  const isPlain = facets.every(({ anyOf, oneOf, then }) => !anyOf && !oneOf && !then);
  const namesAny = schema === root || facets.some((facet) => Object.keys(facet.properties ?? {}).length > 0);
  return {
    type: types.size === 1 && isPlain ? [...types][0]! : 'any',
    fields: new Map([...properties].map(([name, property]) => [name, () => (isPlain ? shapeOf(property, root) : ANY)])),
    closed: namesAny && !isOpen(facets) && !facets.some((facet) => facet.patternProperties),
    item: () => (isPlain ? shapeOf(facets.find(({ items, prefixItems }) => items && !prefixItems)?.items, root) : ANY),
  };
}

/** A mapping's keys are the only fields that its result can have. */
export function shapeOfResult(mapping: Json | undefined): Shape {
  if (!isJsonObject(mapping)) return ANY;
  return record(Object.fromEntries(Object.entries(mapping).map(([name, field]) => [name, shapeOfResult(field)])));
}

/** What is wrong with one expression of a document. */
export function checkExpression({ path, source }: Leaf, variables: Shapes, type?: string): Remark[] {
  try {
    return compileExpression(source)
      .mistakes(variables, type)
      .map(({ message, unknown }) => error(path, message + (unknown ? didYouMean(unknown.name, unknown.known) : '')));
  } catch (cause) {
    if (!(cause instanceof ExpressionError)) throw cause;
    return [error(path, `is not valid CEL: ${cause.message}`)];
  }
}
