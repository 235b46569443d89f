import { Decimal } from 'decimal.js';
import { exactNumber, isExactNumber, type ExactNumber } from '#json';
import { ExpressionError } from './errors.ts';
import { spend } from './meter.ts';

/** JSON has one type of number, and so have expressions: `1 == 1.0`, and `0.1 + 0.2 == 0.3`. */
export type Numeric = number | ExactNumber;
export type Arithmetic = '+' | '-' | '*' | '/' | '%';

const MAX_DIGITS = 200;
const STEPS_A_DECIMAL = 40;
const DECIMAL_TEXT = /^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?$/;

/** Wide enough that sums and products of operands within the limit are exact. */
const Exact = Decimal.clone({ precision: 4 * MAX_DIGITS, toExpNeg: -MAX_DIGITS, toExpPos: MAX_DIGITS });
const Quotient = Exact.clone({ precision: 40 });

export function isNumeric(value: unknown): value is Numeric {
  return typeof value === 'number' || isExactNumber(value);
}

export function toDecimal(value: Numeric): Decimal {
  spend(STEPS_A_DECIMAL + (typeof value === 'number' ? 0 : value.rawJSON.length));
  const decimal = new Exact(typeof value === 'number' ? value : value.rawJSON);
  if (decimal.sd() <= MAX_DIGITS && Math.abs(decimal.e) <= MAX_DIGITS) return decimal;
  throw new ExpressionError(`a number is past the limit of ${MAX_DIGITS} digits`);
}

export function fromDecimal(decimal: Decimal): Numeric {
  if (!decimal.isFinite()) throw new ExpressionError('it divides by zero');
  return decimal.isZero() ? 0 : exactNumber(decimal.toString());
}

export function parseNumber(text: string): Numeric {
  if (text.length > MAX_DIGITS || !DECIMAL_TEXT.test(text)) throw new ExpressionError('a text is not a number');
  return fromDecimal(new Exact(text));
}

export function compareNumbers(a: Numeric, b: Numeric): number {
  return typeof a === 'number' && typeof b === 'number' ? a - b : toDecimal(a).cmp(toDecimal(b));
}

export function calculate(operator: Arithmetic, a: Numeric, b: Numeric): Numeric {
  if (Number.isSafeInteger(a) && Number.isSafeInteger(b) && operator !== '/') {
    const whole = ON_INTEGERS[operator](a as number, b as number);
    if (Number.isSafeInteger(whole)) return whole + 0;
  }
  return fromDecimal(ON_DECIMALS[operator](toDecimal(a), toDecimal(b)));
}

const ON_INTEGERS = {
  '+': (a: number, b: number) => a + b,
  '-': (a: number, b: number) => a - b,
  '*': (a: number, b: number) => a * b,
  '%': (a: number, b: number) => a % b,
};

const ON_DECIMALS: Record<Arithmetic, (a: Decimal, b: Decimal) => Decimal> = {
  '+': (a, b) => a.plus(b),
  '-': (a, b) => a.minus(b),
  '*': (a, b) => a.times(b),
  '/': (a, b) => Quotient.div(a, b),
  '%': (a, b) => a.mod(b),
};
