import {
  backendTypes,
  didYouMean,
  leavesOf,
  validateWith,
  variablesOfUri,
  wireNameOf,
  type Backend,
  type BackendType,
  type Capability,
  type Path,
} from '#documents';
import { compilePattern, ExpressionError, type Shape } from '#expressions';
import { schemaProblems, validateInput } from '#schemas';
import type { z } from 'zod';
import { error, note, type Remark } from '../finding.ts';
import { ANY, checkExpression, shapeOfArguments } from '../shapes.ts';

/** What OpenAI, Anthropic and Gemini all accept. */
const WIRE_NAME = /^[a-zA-Z][\w-]{0,63}$/;

export function typeOf(backend: Backend): BackendType<z.ZodType, z.ZodType> {
  return backendTypes[backend.type];
}

/** Everything about a capability that needs no other document but its Backend. */
export function* checkCapability(capability: Capability, backend: Backend | undefined): Generator<Remark> {
  yield* checkAddress(capability);
  yield* checkMask(capability);
  const flaws = [...checkSchemas(capability)];
  yield* flaws;
  if (flaws.some(({ severity }) => severity === 'error')) return;

  const args = shapeOfArguments(capability);
  yield* checkUriVariables(variablesOfUri(capability.uri ?? ''), args);
  if (backend) yield* checkCall(capability, backend, args);
  for (const leaf of leavesOf(capability.result, ['result'])) yield* checkExpression(leaf, { response: ANY, args });
  for (const leaf of leavesOf(capability.idempotency?.key, ['idempotency', 'key']))
    yield* checkExpression(leaf, { args });
  for (const [index, example] of capability.examples.entries()) {
    const problem = validateInput(capability.input, example.args);
    if (problem) yield error(['examples', index, 'args'], `do not fit "input": ${problem}`);
  }
}

function* checkAddress(capability: Capability): Generator<Remark> {
  const { uri, alias } = capability;
  if (uri !== undefined) {
    const fixed = uri.replace(/\{\+?\w+\}/g, 'x');
    if (/[{}]/.test(fixed)) yield error(['uri'], 'may hold braces only as {name} or {+name}');
    else if (!URL.canParse(fixed)) yield error(['uri'], 'must be a URI with a scheme, such as erp://policies/returns');
    return;
  }
  const wireName = wireNameOf(capability);
  const path = [alias ? 'alias' : 'name'];
  if (!WIRE_NAME.test(wireName)) {
    const rule = 'start with a letter, and hold at most 64 letters, digits, "_" and "-"';
    yield error(path, `hosts refuse the wire name "${wireName}"; give an "alias" that they accept: it must ${rule}`);
  }
  if (/^bus_/i.test(wireName))
    yield error(path, `the wire name "${wireName}" begins with bus_, like the bus's own tools`);
}

function* checkSchemas({ input, output }: Capability): Generator<Remark> {
  for (const [key, schema] of Object.entries({ input, output })) {
    for (const { path, message } of schema ? schemaProblems(schema) : []) yield error([key, ...path], message);
  }
  if (input.type !== 'object') yield error(['input', 'type'], 'must be "object": arguments are always named');
  const branching = ['oneOf', 'anyOf', 'allOf'].find((keyword) => keyword in input);
  if (branching)
    yield note(['input', branching], 'some hosts refuse a whole list of tools for this at the top of a schema');
}

function* checkCall(capability: Capability, backend: Backend, args: Shape): Generator<Remark> {
  const type = typeOf(backend);
  const { data: call, flaws } = validateWith(type.call, capability.call);
  if (flaws) return yield* flaws.map(({ path, message }) => error(['call', ...path], message));
  for (const message of type.problems?.(call, capability, backend) ?? []) yield error(['call'], message);
  yield* checkDeclared(type.parameters?.(call) ?? [], args, ['call']);
  for (const { path, source } of type.leaves?.(call) ?? []) {
    yield* checkExpression({ path: ['call', ...path], source }, { args });
  }
}

function* checkUriVariables(names: string[], args: Shape): Generator<Remark> {
  yield* checkDeclared(names, args, ['uri']);
  for (const name of names.filter(
    (variable) => !['string', 'any'].includes(args.fields?.get(variable)?.().type ?? 'any'),
  )) {
    yield error(['input', 'properties', name], 'comes from the URI, so its type must be string');
  }
}

function* checkDeclared(names: string[], { closed, fields = new Map() }: Shape, path: Path): Generator<Remark> {
  for (const name of new Set(closed ? names : [])) {
    if (!fields.has(name))
      yield error(path, `uses "${name}", which "input" does not name${didYouMean(name, fields.keys())}`);
  }
}

function* checkMask({ mask }: Capability): Generator<Remark> {
  for (const [index, pattern] of (mask?.patterns ?? []).entries()) {
    try {
      compilePattern(pattern);
    } catch (cause) {
      if (!(cause instanceof ExpressionError)) throw cause;
      yield error(['mask', 'patterns', index], cause.message);
    }
  }
}
