import type { ASTNode } from '@marcbachmann/cel-js';
import { ExpressionError } from './errors.ts';
import { functionNamed } from './functions.ts';
import { bindingOf, MACROS, settle, truth, type Binding } from './macros.ts';
import { spend } from './meter.ts';
import { parseNumber } from './numbers.ts';
import { OPERATORS } from './operators.ts';
import { fromStandard, standard, STANDARD_CONSTANTS } from './standard.ts';
import { sizeOf, sourceOf } from './syntax.ts';
import { isMap, keysOf, Maybe, memberOf, typeName } from './values.ts';

/** The variables of an expression: JSON, and `Date` for a time. */
export type Variables = Readonly<Record<string, unknown>>;
export type Program = (variables: Variables) => unknown;

/** The current value of each name that a macro has bound. */
type Cells = ReadonlyMap<string, { value?: unknown }>;

/**
 * Turns CEL's syntax tree into a function. The library's own evaluator is not used for the whole, because it keeps
 * int and double apart, rounds, backtracks in `matches`, and cannot be stopped.
 */
export function programOf(node: ASTNode, cells: Cells = new Map()): Program {
  const of = (child: ASTNode): Program => programOf(child, cells);
  const binding = bindingOf(node);
  if (binding) return bind(binding, cells);
  switch (node.op) {
    case 'value': {
      const value = typeof node.args === 'number' ? parseNumber(sourceOf(node)) : fromStandard(node.args);
      return () => value;
    }
    case 'id':
      return variable(node.args, cells);
    case '.':
    case '.?':
      return select(node, of(node.args[0]), () => node.args[1]);
    case '[]':
    case '[?]':
      return select(node, of(node.args[0]), of(node.args[1]));
    case 'list': {
      const items = node.args.map(of);
      return (variables) => items.map((item) => item(variables));
    }
    case 'map': {
      const entries = node.args.map(([key, value]) => [of(key), of(value)] as const);
      return (variables) =>
        Object.fromEntries(entries.map(([key, value]) => [keyOf(key(variables)), value(variables)]));
    }
    case 'call':
      return node.args[0] === 'has' ? has(node.args[1], cells) : call(node.args[0], node.args[1].map(of));
    case 'rcall':
      return call(node.args[0], [node.args[1], ...node.args[2]].map(of));
    case '?:': {
      const [condition, then, otherwise] = node.args.map(of) as [Program, Program, Program];
      return (variables) => (truth(condition(variables)) ? then(variables) : otherwise(variables));
    }
    case '||':
    case '&&': {
      const sides = node.args.map(of);
      return (variables) => settle(node.op === '||', sides, (side) => side(variables));
    }
    case '!_': {
      const operand = of(node.args);
      return (variables) => !truth(operand(variables));
    }
    case '-_': {
      const operand = of(node.args);
      return (variables) => OPERATORS['-'](0, operand(variables));
    }
    default: {
      const [operator, left, right] = [OPERATORS[node.op], of(node.args[0]), of(node.args[1])];
      return (variables) => operator(left(variables), right(variables));
    }
  }
}

function variable(name: string, cells: Cells): Program {
  const cell = cells.get(name);
  if (cell) return () => cell.value;
  const constant = STANDARD_CONSTANTS.has(name) ? standard(name, name) : undefined;
  return (variables) => {
    if (Object.hasOwn(variables, name) && variables[name] !== undefined) return variables[name];
    if (constant) return constant();
    throw new ExpressionError(`there is no variable "${name}"`);
  };
}

function select(node: ASTNode, container: Program, key: Program): Program {
  const optional = node.op.includes('?');
  return (variables) => {
    const from = container(variables);
    if (from instanceof Maybe) return new Maybe(memberOf(from.value, key(variables)));
    const member = memberOf(from, key(variables));
    if (optional) return new Maybe(member);
    if (member === undefined) throw new ExpressionError(`${sourceOf(node)} is absent`);
    return member;
  };
}

function has([field, ...others]: ASTNode[], cells: Cells): Program {
  if (field?.op !== '.' || others.length > 0) throw new ExpressionError('has() takes one field, as in has(args.note)');
  const container = programOf(field.args[0], cells);
  return (variables) => {
    const from = container(variables);
    return memberOf(from instanceof Maybe ? from.value : from, field.args[1]) !== undefined;
  };
}

function call(name: string, operands: Program[]): Program {
  const run = functionNamed(name, operands.length);
  return (variables) => run(operands.map((operand) => operand(variables)));
}

function bind({ macro, subject, variable: name, bodies }: Binding, cells: Cells): Program {
  const cell: { value?: unknown } = {};
  const subjectOf = programOf(subject, cells);
  const steps = bodies.map((body) => ({ size: sizeOf(body), run: programOf(body, new Map(cells).set(name, cell)) }));
  return (variables) => {
    const [first, second] = steps.map(({ size, run }) => (item: unknown) => {
      spend(size);
      cell.value = item;
      return run(variables);
    });
    const value = subjectOf(variables);
    try {
      return macro === 'bind' ? first!(value) : MACROS[macro]!(itemsOf(value, macro), first!, second);
    } finally {
      cell.value = undefined;
    }
  };
}

function itemsOf(value: unknown, macro: string): unknown[] {
  if (Array.isArray(value)) return value;
  if (isMap(value)) return keysOf(value);
  throw new ExpressionError(`${macro}() needs a list or a map, not ${typeName(value)}`);
}

function keyOf(value: unknown): PropertyKey {
  if (typeof value === 'object') throw new ExpressionError(`a map's key cannot be ${typeName(value)}`);
  return value as PropertyKey;
}
