import { Ajv, type Options } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import type { JsonObject } from '#json';
import { linearRegExp, withBounds } from './bounded.ts';
import { withExactKeywords } from './exact-keywords.ts';

const OPTIONS: Options = {
  // Schemas come from other people's servers, with keywords and formats of their own.
  strict: false,
  logger: false,
  validateSchema: false,
  ownProperties: true,
  passContext: true,
  code: { regExp: linearRegExp, optimize: false },
};

const OLDER = /\/draft-0[467]\//;
/** A validator keeps all that it has compiled, so it is replaced now and then. */
const SCHEMAS_A_VALIDATOR = 2000;

class Dialect {
  #validator?: Ajv;
  #uses = 0;
  #metaValidator?: Ajv;

  constructor(private readonly create: (options: Options) => Ajv) {}

  get validator(): Ajv {
    if (this.#uses++ % SCHEMAS_A_VALIDATOR === 0) {
      this.#validator = withExactKeywords(withBounds(formats.default(this.create(OPTIONS), { keywords: false })));
    }
    return this.#validator!;
  }

  /** Validates schemas themselves. */
  get metaValidator(): Ajv {
    return (this.#metaValidator ??= this.create({ strict: false, logger: false, validateFormats: false }));
  }
}

const current = new Dialect((options) => new Ajv2020(options));
const draft7 = new Dialect((options) => new Ajv(options));

/** 2020-12, unless the schema says that it is draft-07 or older. */
export function dialectOf(schema: JsonObject): Dialect {
  return typeof schema.$schema === 'string' && OLDER.test(schema.$schema) ? draft7 : current;
}
