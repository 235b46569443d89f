import type { ASTNode } from '@marcbachmann/cel-js';
import { ExpressionError, TooCostly } from './errors.ts';
import { spend } from './meter.ts';
import { typeName } from './values.ts';

type Body = (item: unknown) => unknown;

const STEPS_AN_ERROR = 300;

/** A form that gives a name to each item of a list, or to one value, for the expressions in its `bodies`. */
export interface Binding {
  macro: string;
  subject: ASTNode;
  variable: string;
  bodies: ASTNode[];
}

export function bindingOf(node: ASTNode): Binding | undefined {
  if (node.op !== 'rcall') return undefined;
  const [macro, receiver, [variable, ...rest]] = node.args;
  if (variable?.op !== 'id' || rest.length === 0) return undefined;
  if (macro === 'bind' && rest.length === 2) {
    return { macro, subject: rest[0]!, variable: variable.args, bodies: rest.slice(1) };
  }
  const fits = Object.hasOwn(MACROS, macro) && rest.length <= (macro === 'map' ? 2 : 1);
  return fits ? { macro, subject: receiver, variable: variable.args, bodies: rest } : undefined;
}

export const MACROS: Record<string, (items: unknown[], first: Body, second?: Body) => unknown> = {
  all: (items, test) => settle(false, items, test),
  exists: (items, test) => settle(true, items, test),
  exists_one: (items, test) => keep(items, test).length === 1,
  filter: keep,
  map: (items, first, second) => (second ? keep(items, first).map(second) : items.map(first)),
};

function keep(items: unknown[], test: Body): unknown[] {
  return items.filter((item) => truth(test(item)));
}

export function truth(value: unknown): boolean {
  if (typeof value !== 'boolean') throw new ExpressionError(`it needs true or false, not ${typeName(value)}`);
  return value;
}

/** CEL's logic: one `decisive` answer settles it, even if others fail. Without one, a failure stands. */
export function settle<Item>(decisive: boolean, items: readonly Item[], test: (item: Item) => unknown): boolean {
  let failure: ExpressionError | undefined;
  for (const item of items) {
    try {
      if (truth(test(item)) === decisive) return decisive;
    } catch (error) {
      if (!(error instanceof ExpressionError) || error instanceof TooCostly) throw error;
      spend(STEPS_AN_ERROR);
      failure ??= error;
    }
  }
  if (failure) throw failure;
  return !decisive;
}
