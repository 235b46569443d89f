import type { ErrorObject, ValidateFunction } from 'ajv';
import { LRUCache } from 'lru-cache';
import type { Json, JsonObject } from '#json';
import { metered, resetAllowance, TooCostly } from './bounded.ts';
import { closed } from './closing.ts';
import { dialectOf } from './dialects.ts';
import { approximate, segmentsOf, type Original } from './exact-keywords.ts';

const MAX_QUOTED = 80;
const MAX_MESSAGE = 600;
const NO_ORIGINAL: Original = {};

/** Compiles each schema when it is first used, and once for all that are equal. */
class Validators {
  readonly #byObject = new WeakMap<JsonObject, ValidateFunction>();
  readonly #byContent = new LRUCache<string, ValidateFunction>({ max: 20_000 });

  constructor(
    /** What messages call the value as a whole. */
    private readonly subject: string,
    private readonly prepare: (schema: JsonObject) => JsonObject,
  ) {}

  of(schema: JsonObject): ValidateFunction {
    let validate = this.#byObject.get(schema);
    if (validate) return validate;
    const content = JSON.stringify(schema);
    validate = this.#byContent.get(content) ?? this.#compile(schema);
    this.#byContent.set(content, validate);
    this.#byObject.set(schema, validate);
    return validate;
  }

  problem(schema: JsonObject, value: Json): string | undefined {
    const validate = this.of(schema);
    const doubles = approximate(value);
    resetAllowance();
    try {
      if (validate.call(doubles === value ? NO_ORIGINAL : { value }, doubles)) return undefined;
    } catch (error) {
      if (error instanceof TooCostly) return `${this.subject} must be smaller, to be checked within the limit`;
      throw error;
    }
    const sentences = new Set(validate.errors!.slice(0, 20).map((error) => this.#explain(error)));
    return [...sentences].join('; ').slice(0, MAX_MESSAGE);
  }

  #compile(schema: JsonObject): ValidateFunction {
    // `$async` would make the validator answer with a promise, which is always truthy.
    const { $schema: _dialect, $id: _id, $async: _async, ...rest } = this.prepare(schema);
    return dialectOf(schema).validator.compile(metered(rest));
  }

  #explain({ instancePath, keyword, params, message }: ErrorObject): string {
    const place = (...below: string[]): string => {
      const path = [...segmentsOf(instancePath), ...below].join('.');
      return path ? JSON.stringify(path.slice(0, MAX_QUOTED)) : this.subject;
    };
    if (keyword === 'required') return `${place(params.missingProperty as string)} is required`;
    const unnamed = (params.additionalProperty ?? params.unevaluatedProperty) as string | undefined;
    return unnamed === undefined ? `${place()} ${message}` : `${place(unnamed)} is not in the schema, so leave it out`;
  }
}

const inputs = new Validators('the arguments', closed);
export const outputs = new Validators('the result', (schema) => schema);

/** What is wrong with a call's arguments, if anything, in words that a model can act on. They quote no value. */
export function validateInput(schema: JsonObject, args: Json): string | undefined {
  return inputs.problem(schema, args);
}

/** What is wrong with a result, if anything. Unlike arguments, it may hold what the schema does not name. */
export function validateOutput(schema: JsonObject, result: Json): string | undefined {
  return outputs.problem(schema, result);
}
