import type { BinaryOperator } from '@marcbachmann/cel-js';
import { ExpressionError } from './errors.ts';
import { spendOn } from './meter.ts';
import { calculate, compareNumbers, isNumeric, type Arithmetic } from './numbers.ts';
import { standard } from './standard.ts';
import { equal, isMap, memberOf, typeName } from './values.ts';

type Operator = (a: unknown, b: unknown) => unknown;

function ordering(operator: string, holds: (order: number) => boolean): Operator {
  const otherwise = standard(`"${operator}"`, `a0 ${operator} a1`);
  return (a, b) => (isNumeric(a) && isNumeric(b) ? holds(compareNumbers(a, b)) : otherwise(a, b));
}

function arithmetic(operator: Arithmetic): Operator {
  const otherwise = standard(`"${operator}"`, `a0 ${operator} a1`);
  return (a, b) => (isNumeric(a) && isNumeric(b) ? calculate(operator, a, b) : otherwise(a, b));
}

const add = arithmetic('+');

function addOrJoin(a: unknown, b: unknown): unknown {
  const texts = typeof a === 'string' && typeof b === 'string';
  if (!texts && !(Array.isArray(a) && Array.isArray(b))) return add(a, b);
  spendOn(a);
  spendOn(b);
  return texts ? a + b : [...(a as unknown[]), ...(b as unknown[])];
}

function contains(item: unknown, container: unknown): boolean {
  if (Array.isArray(container)) return container.some((candidate) => equal(item, candidate));
  if (isMap(container)) return memberOf(container, item) !== undefined;
  throw new ExpressionError(`"in" needs a list or a map, not ${typeName(container)}`);
}

export const OPERATORS: Record<BinaryOperator, Operator> = {
  '==': equal,
  '!=': (a, b) => !equal(a, b),
  in: contains,
  '<': ordering('<', (order) => order < 0),
  '<=': ordering('<=', (order) => order <= 0),
  '>': ordering('>', (order) => order > 0),
  '>=': ordering('>=', (order) => order >= 0),
  '+': addOrJoin,
  '-': arithmetic('-'),
  '*': arithmetic('*'),
  '/': arithmetic('/'),
  '%': arithmetic('%'),
};
