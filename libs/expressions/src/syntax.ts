import type { ASTNode } from '@marcbachmann/cel-js';
import { bindingOf } from './macros.ts';

export function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === 'value' || node.op === 'id') return [];
  return [node.args].flat(3).filter((part) => typeof part !== 'string');
}

export function sourceOf(node: ASTNode): string {
  return node.input.slice(node.start, node.end);
}

/** The container and the field, where a node picks a field that the source spells out: `a.b` or `a["b"]`. */
export function selectionOf(node: ASTNode): [container: ASTNode, field: string] | undefined {
  if (node.op === '.' || node.op === '.?') return node.args;
  if (node.op !== '[]' && node.op !== '[?]') return undefined;
  const [container, key] = node.args;
  return key.op === 'value' && typeof key.args === 'string' ? [container, key.args] : undefined;
}

/** The variable and the fields below it, where a node is nothing but such a path. */
export function pathOf(node: ASTNode): string[] | undefined {
  if (node.op === 'id') return [node.args];
  const [container, field] = selectionOf(node) ?? [];
  const path = container && pathOf(container);
  return path && [...path, field!];
}

/** Every path that an expression reads from its variables. */
export function pathsIn(node: ASTNode, bound: string[] = []): string[][] {
  const path = pathOf(node);
  if (path) return bound.includes(path[0]!) ? [] : [path];
  const binding = bindingOf(node);
  if (!binding) return childrenOf(node).flatMap((child) => pathsIn(child, bound));
  const inner = [...bound, binding.variable];
  return [...pathsIn(binding.subject, bound), ...binding.bodies.flatMap((body) => pathsIn(body, inner))];
}

export function sizeOf(node: ASTNode): number {
  return childrenOf(node).reduce((size, child) => size + sizeOf(child), 1);
}
