import type { ASTNode } from '@marcbachmann/cel-js';
import { clockOf } from './dates.ts';
import { ExpressionError } from './errors.ts';
import { SIGNATURES } from './functions.ts';
import { bindingOf, type Binding } from './macros.ts';
import { compilePattern } from './patterns.ts';
import { fromStandard, STANDARD_CONSTANTS } from './standard.ts';
import { childrenOf, selectionOf, sourceOf } from './syntax.ts';
import { typeName } from './values.ts';

/** What is known of a value before there is one. */
export interface Shape {
  /** `string`, `number`, `boolean`, `list`, `map`, `timestamp` and so on, or `any`. */
  type: string;
  /** Lazy, since a schema can refer to itself. */
  fields?: ReadonlyMap<string, () => Shape>;
  /** It has no fields but `fields`. */
  closed?: boolean;
  item?: () => Shape;
}

export type Shapes = Readonly<Record<string, Shape>>;

export interface Mistake {
  message: string;
  /** For a name that does not exist: the name, and those that do. */
  unknown?: { name: string; known: string[] };
}

const ANY: Shape = { type: 'any' };
const BOOLEAN: Shape = { type: 'boolean' };
const COMPARISONS = new Set(['==', '!=', '<', '<=', '>', '>=']);

/** Works out the shape of an expression, and finds what could never evaluate as its author meant. */
export class TypeCheck {
  readonly mistakes: Mistake[] = [];

  shapeOf(node: ASTNode, scope: Shapes): Shape {
    const binding = bindingOf(node);
    if (binding) return this.#binding(binding, scope);
    if (node.op === 'value') return { type: typeName(fromStandard(node.args)) };
    if (node.op === 'id') return this.#variable(node.args, scope);
    const selection = selectionOf(node);
    if (selection) return this.#field(node, selection, scope);

    const children = childrenOf(node);
    const shapes = children.map((child) => this.shapeOf(child, scope));
    const [first = ANY, second = ANY, third = ANY] = shapes;
    switch (node.op) {
      case 'call':
      case 'rcall':
        return node.args[0] === 'has' ? BOOLEAN : this.#call(node.args[0], children, shapes);
      case 'list':
        return {
          type: 'list',
          item: () => (shapes.every(({ type }) => type === first.type) ? { type: first.type } : ANY),
        };
      case 'map':
        return { type: 'map' };
      case '[]':
        return first.item?.() ?? ANY;
      case '?:':
        this.expect(children[0]!, first, 'boolean');
        return second.type === third.type ? { type: second.type } : ANY;
      case '&&':
      case '||':
      case '!_':
        children.forEach((child, index) => this.expect(child, shapes[index]!, 'boolean'));
        return BOOLEAN;
      case 'in':
        this.expect(children[1]!, second, 'list', 'map');
        this.#agree(node, first, second.item?.() ?? ANY);
        return BOOLEAN;
      case '[?]':
        return ANY;
      case '-_':
        return { type: first.type };
      default:
        if (!COMPARISONS.has(node.op) && [first, second].some(isTime)) return ANY;
        this.#agree(node, first, second);
        return COMPARISONS.has(node.op) ? BOOLEAN : { type: first.type === second.type ? first.type : 'any' };
    }
  }

  expect(node: ASTNode, { type }: Shape, ...types: string[]): void {
    if (type === 'any' || types.includes(type)) return;
    this.mistakes.push({ message: `${sourceOf(node)} is a ${type}, where a ${types.join(' or ')} is needed` });
  }

  #agree(node: ASTNode, { type: a }: Shape, { type: b }: Shape): void {
    if (a === b || [a, b].some((type) => type === 'any' || type === 'null')) return;
    this.mistakes.push({ message: `${sourceOf(node)} sets a ${a} against a ${b}` });
  }

  #variable(name: string, scope: Shapes): Shape {
    if (Object.hasOwn(scope, name)) return scope[name]!;
    if (STANDARD_CONSTANTS.has(name)) return ANY;
    const known = Object.keys(scope);
    const message = `"${name}" is none of ${known.join(', ')} (in CEL, text needs quotes of its own: "'${name}'")`;
    this.mistakes.push({ message, unknown: { name, known } });
    return ANY;
  }

  #field(node: ASTNode, [container, name]: [ASTNode, string], scope: Shapes): Shape {
    const shape = this.shapeOf(container, scope);
    this.expect(container, shape, 'map');
    const field = shape.fields?.get(name);
    if (!field && shape.closed) {
      const unknown = { name, known: [...(shape.fields?.keys() ?? [])] };
      this.mistakes.push({ message: `${sourceOf(container)} has no "${name}"`, unknown });
    }
    return field && !node.op.includes('?') ? field() : ANY;
  }

  #binding({ macro, subject, variable, bodies }: Binding, scope: Shapes): Shape {
    const shape = this.shapeOf(subject, scope);
    if (macro !== 'bind') this.expect(subject, shape, 'list', 'map');
    const inner = { ...scope, [variable]: macro === 'bind' ? shape : (shape.item?.() ?? ANY) };
    const shapes = bodies.map((body) => this.shapeOf(body, inner));
    if (macro === 'bind') return shapes[0]!;
    if (macro !== 'map' || bodies.length === 2) this.expect(bodies[0]!, shapes[0]!, 'boolean');
    if (macro === 'map') return { type: 'list', item: () => shapes.at(-1)! };
    return macro === 'filter' ? { type: 'list', item: shape.item } : BOOLEAN;
  }

  #call(name: string, operands: ASTNode[], shapes: Shape[]): Shape {
    const fits = (type: string, index: number): boolean =>
      [type, shapes[index]!.type].includes('any') || type === shapes[index]!.type;
    const fitting = SIGNATURES.get(name)!.filter(
      (form) => form.operands.length === shapes.length && form.operands.every(fits),
    );
    if (fitting.length === 0) {
      this.mistakes.push({ message: `${name}() cannot take ${shapes.map(({ type }) => type).join(' and ')}` });
    }
    const last = operands.at(-1);
    if (operands.length === 2 && last?.op === 'value' && typeof last.args === 'string') this.#literal(name, last.args);
    return fitting[0] && fitting.every(({ returns }) => returns === fitting[0]!.returns)
      ? { type: fitting[0].returns }
      : ANY;
  }

  #literal(name: string, text: string): void {
    try {
      if (name === 'matches') compilePattern(text);
      if (name === 'timeOfDay' || name.startsWith('get')) clockOf(text);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      this.mistakes.push({ message: error.message });
    }
  }
}

function isTime({ type }: Shape): boolean {
  return type === 'timestamp' || type === 'duration';
}
