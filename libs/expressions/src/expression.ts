import type { ASTNode } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { isJsonObject, type Json } from '#json';
import { ExpressionError } from './errors.ts';
import { truth } from './macros.ts';
import { resetMeter } from './meter.ts';
import { programOf, type Program, type Variables } from './program.ts';
import { parse } from './standard.ts';
import { pathOf, pathsIn } from './syntax.ts';
import { TypeCheck, type Mistake, type Shapes } from './type-check.ts';
import { memberOf, toJson } from './values.ts';

const compiled = new LRUCache<string, Expression>({ max: 50_000 });
const templates = new WeakMap<object, Template>();

/** A compiled CEL expression. Whatever goes wrong in it is an `ExpressionError`. */
export class Expression {
  private readonly syntax: ASTNode;
  /** What it reads, each as a variable and the fields below it: `['args', 'order_id']`. */
  readonly paths: readonly (readonly string[])[];
  readonly #program: Program;

  constructor(readonly source: string) {
    this.syntax = guarded(() => parse(source));
    this.#program = guarded(() => programOf(this.syntax));
    this.paths = pathsIn(this.syntax);
  }

  reads(variable: string): boolean {
    return this.paths.some(([name]) => name === variable);
  }

  evaluate(variables: Variables): Json {
    return guarded(() => toJson(this.#program(variables))) ?? null;
  }

  /** Its value, which must be true or false. */
  test(variables: Variables): boolean {
    return guarded(() => truth(this.#program(variables)));
  }

  /** What is wrong with it, given the shapes of its variables and the type that it must have. */
  mistakes(variables: Shapes, type?: string): Mistake[] {
    const check = new TypeCheck();
    const shape = check.shapeOf(this.syntax, variables);
    if (type) check.expect(this.syntax, shape, type);
    return check.mistakes;
  }

  /** As a leaf of a template, where a plain path to something absent gives undefined. */
  get leaf(): Template {
    const [variable, ...fields] = pathOf(this.syntax) ?? [];
    return (variables) => {
      const root = variable === undefined ? undefined : memberOf(variables, variable);
      if (root === undefined) return toJson(this.#program(variables));
      const value = fields.reduce(memberOf, root);
      return value instanceof Date ? toJson(value) : (value as Json | undefined);
    };
  }
}

export function compileExpression(source: string): Expression {
  let expression = compiled.get(source);
  if (!expression) compiled.set(source, (expression = new Expression(source)));
  return expression;
}

export type Template = (variables: Variables) => Json | undefined;

/** Compiles a tree whose strings are CEL. A leaf that is only a path to something absent is left out. */
export function compileTemplate(tree: Json): Template {
  const known = typeof tree === 'object' && tree && templates.get(tree);
  if (known) return known;
  const unguarded = templateOf(tree);
  const template: Template = (variables) => guarded(() => unguarded(variables));
  if (typeof tree === 'object' && tree) templates.set(tree, template);
  return template;
}

/** The fields of one variable that a template reads, or `all` if it takes the variable whole. */
export function fieldsRead(tree: Json | undefined, variable: string): Set<string> | 'all' {
  const paths = expressionsIn(tree).flatMap((expression) => expression.paths.filter(([name]) => name === variable));
  return paths.some((path) => path.length === 1) ? 'all' : new Set(paths.map((path) => path[1]!));
}

function expressionsIn(tree: Json | undefined): Expression[] {
  if (typeof tree === 'string') return [compileExpression(tree)];
  return Array.isArray(tree) || isJsonObject(tree) ? Object.values(tree).flatMap(expressionsIn) : [];
}

function templateOf(tree: Json): Template {
  if (typeof tree === 'string') return compileExpression(tree).leaf;
  if (Array.isArray(tree)) {
    const items = tree.map(templateOf);
    return (variables) => items.map((item) => item(variables)).filter((item) => item !== undefined);
  }
  if (!isJsonObject(tree)) return () => tree;
  const fields = Object.entries(tree).map(([key, field]) => [key, templateOf(field)] as const);
  return (variables) => {
    const entries: [string, Json][] = [];
    for (const [key, field] of fields) {
      const value = field(variables);
      if (value !== undefined) entries.push([key, value]);
    }
    return Object.fromEntries(entries);
  };
}

function guarded<Result>(work: () => Result): Result {
  resetMeter();
  try {
    return work();
  } catch (cause) {
    throw cause instanceof ExpressionError ? cause : new ExpressionError('it cannot be evaluated', { cause });
  }
}
