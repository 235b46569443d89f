import { compilePattern, ExpressionError } from '#expressions';
import { exceedsDepth, isJsonObject, type JsonObject } from '#json';
import { dialectOf } from './dialects.ts';
import { approximate, segmentsOf } from './exact-keywords.ts';
import { facetsOf, mapSubschemas, resolveReference } from './subschemas.ts';

const MAX_DEPTH = 64;
const UNSUPPORTED = ['$dynamicRef', '$recursiveRef', '$async'];

export interface SchemaProblem {
  path: (string | number)[];
  message: string;
}

/** Why a schema cannot be used, found without the cost of compiling it. */
export function schemaProblems(schema: JsonObject): SchemaProblem[] {
  if (exceedsDepth(schema, MAX_DEPTH)) return [{ path: [], message: `nests deeper than the limit of ${MAX_DEPTH}` }];
  const { metaValidator } = dialectOf(schema);
  const { $schema: _dialect, ...rest } = schema;
  if (metaValidator.validateSchema(approximate(rest) as JsonObject) !== true) {
    const { instancePath, message, params } = metaValidator.errors![0]!;
    const allowed = params.allowedValues ? `: ${(params.allowedValues as string[]).join(', ')}` : '';
    return [{ path: segmentsOf(instancePath), message: `is not valid JSON Schema: it ${message}${allowed}` }];
  }
  const problems: SchemaProblem[] = [];
  const visit = (node: JsonObject, path: SchemaProblem['path']): JsonObject => {
    for (const [keyword, message] of problemsOf(node, schema)) problems.push({ path: [...path, keyword], message });
    return mapSubschemas(node, (child, _keyword, below) => visit(child, [...path, ...below]));
  };
  visit(schema, []);
  return problems;
}

/** The same as one sentence, or undefined if the schema can be used. */
export function schemaProblem(schema: JsonObject): string | undefined {
  const [problem] = schemaProblems(schema);
  return problem && `${problem.path.join('.') || 'the schema'} ${problem.message}`;
}

function* problemsOf(node: JsonObject, root: JsonObject): Generator<[keyword: string, message: string]> {
  for (const keyword of UNSUPPORTED) if (keyword in node) yield [keyword, 'is not supported'];
  if ('$id' in node && node !== root) yield ['$id', 'is supported only at the top of a schema'];
  if ('nullable' in node && !('type' in node)) yield ['nullable', 'needs "type" beside it'];
  if (typeof node.$ref === 'string') {
    const problem = referenceProblem(node.$ref, node, root);
    if (problem) yield ['$ref', problem];
  }
  if (typeof node.pattern === 'string') yield* patternProblems('pattern', [node.pattern]);
  if (isJsonObject(node.patternProperties)) {
    yield* patternProblems('patternProperties', Object.keys(node.patternProperties));
  }
}

function referenceProblem(reference: string, node: JsonObject, root: JsonObject): string | undefined {
  if (!reference.startsWith('#')) return 'must point within this schema: nothing is fetched';
  const target = resolveReference(root, reference);
  if (typeof target !== 'boolean' && !isJsonObject(target)) return `points at no schema: ${reference}`;
  return facetsOf(target, root).includes(node) ? 'leads back to itself without end' : undefined;
}

function* patternProblems(keyword: string, patterns: string[]): Generator<[string, string]> {
  for (const pattern of patterns) {
    try {
      compilePattern(pattern);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      yield [keyword, `cannot be used: ${error.message}`];
    }
  }
}
