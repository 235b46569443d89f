/** An expression cannot be compiled or evaluated. The message never holds a value that the expression read. */
export class ExpressionError extends Error {
  override readonly name = 'ExpressionError';
}

/** An evaluation ran past its allowance of steps. Unlike other errors, `||` and `exists` never absorb it. */
export class TooCostly extends ExpressionError {}
