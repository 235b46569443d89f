import { Environment, ParseError, type ASTNode, type ParseResult } from '@marcbachmann/cel-js';
import { UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import { exactNumber, isExactNumber } from '#json';
import { ExpressionError } from './errors.ts';
import { spend, spendOn } from './meter.ts';
import { isMap, typeName } from './values.ts';

const STEPS_A_CALL = 10;
const cel = new Environment({
  unlistedVariablesAreDyn: true,
  enableOptionalTypes: true,
  limits: { maxAstNodes: 10_000, maxDepth: 100, maxListElements: 5000 },
});
const definitions = cel.getDefinitions();

/** CEL's own names, such as `string` in `type(x) == string`. */
export const STANDARD_CONSTANTS = new Set(definitions.variables.map(({ name }) => name));
export const STANDARD_FUNCTIONS = definitions.functions;

export function parse(source: string): ASTNode {
  try {
    return cel.parse(source).ast;
  } catch (cause) {
    if (!(cause instanceof ParseError)) throw cause;
    throw new ExpressionError(`${cause.summary}, at character ${(cause.range?.start ?? 0) + 1}`, { cause });
  }
}

/**
 * CEL's own meaning of one function or operator, written over the operands `a0`, `a1`…. It serves all that does not
 * turn on how numbers are held, or on bounding the work.
 */
export function standard(label: string, source: string): (...operands: unknown[]) => unknown {
  let program: ParseResult | undefined;
  return (...operands) => {
    spend(STEPS_A_CALL);
    operands.forEach(spendOn);
    const context = Object.fromEntries(operands.map((operand, index) => [`a${index}`, toStandard(operand)]));
    let result: unknown;
    try {
      result = (program ??= cel.parse(source))(context);
    } catch (cause) {
      throw new ExpressionError(`${label} cannot take ${operands.map(typeName).join(' and ')}`, { cause });
    }
    spendOn(result);
    return fromStandard(result);
  };
}

function toStandard(value: unknown): unknown {
  if (isExactNumber(value)) return toStandard(Number(value.rawJSON));
  // CEL tells a map by its "constructor", which JSON can set; only `type()` takes a map here.
  if (isMap(value)) return {};
  return Number.isInteger(value) ? BigInt(value as number) : value;
}

export function fromStandard(value: unknown): unknown {
  return typeof value === 'bigint' || value instanceof UnsignedInt ? exactNumber(value.toString()) : value;
}
