import * as fc from 'fast-check';
import { validateDocument } from '#documents';
import { validateInput } from '#schemas';
import { misfits } from '../src/drift/fit.ts';
import { closed, inputBreaks, outputBreaks } from '../src/versions/breaks.ts';
import { capability } from './documents.ts';

const object = (properties: object, more: object = {}): any => ({ type: 'object', properties, ...more });
const [string, integer] = [{ type: 'string' }, { type: 'integer' }];
const tree = (leaf: object) =>
  object({ root: { $ref: '#/$defs/node' } }, { $defs: { node: object({ leaf, next: { $ref: '#/$defs/node' } }) } });

test.each([
  ['a new optional argument', object({ a: string }), object({ a: string, b: string }), []],
  ['new wording', object({ a: string }), object({ a: { ...string, description: 'An a.' } }), []],
  ['a wider type', object({ a: integer }), object({ a: { type: ['number', 'null'] } }), []],
  ['another branch', object({ a: string }), object({ a: { anyOf: [string, integer] } }), []],
  ['a new required argument', object({}), object({ b: string }, { required: ['b'] }), ['input.b is now required']],
  ['a removed argument', object({ a: string }), object({}), ['input.a is gone']],
  [
    'another type',
    object({ a: { items: string } }),
    object({ a: { items: integer } }),
    ['input.a[] now refuses values by its "type"'],
  ],
  [
    'fewer values',
    object({ a: { enum: [1, 2] } }),
    object({ a: { const: 1 } }),
    ['input.a now refuses values by its "enum"'],
  ],
  [
    'a pattern',
    object({ a: string }),
    object({ a: { ...string, pattern: '^a' } }),
    ['input.a now refuses values by its "pattern"'],
  ],
  ['a recursive schema, unchanged', tree(string), tree(string), []],
  [
    'a change behind a reference',
    tree(string),
    tree(integer),
    ['input.root.leaf now refuses values by its "type"', 'input.root.next.leaf now refuses values by its "type"'],
  ],
])('an input with %s', (_, earlier, later, breaks) => {
  expect(inputBreaks(closed(earlier), closed(later))).toEqual(breaks);
});

test.each([
  ['a new field', object({ a: string }), object({ a: string, b: string }, { required: ['b'] }), []],
  ['a removed field', object({ a: string }, { required: ['a'] }), object({}), ['output.a is gone']],
  [
    'a field made optional',
    object({ a: string }, { required: ['a'] }),
    object({ a: string }),
    ['output.a may now be missing'],
  ],
  ['another type', object({ a: string }), object({ a: integer }), ['output.a no longer keeps to its "type"']],
])('an output with %s', (_, earlier, later, breaks) => {
  expect(outputBreaks(earlier, later)).toEqual(breaks);
});

test('arguments that fit a schema fit every schema that does not break it', async () => {
  const bound = fc.integer({ min: 0, max: 2 });
  const leaf = fc.record(
    {
      type: fc.constantFrom('string', 'integer', 'number'),
      minimum: bound,
      maxLength: bound,
      enum: fc.subarray([0, 1, 'ab'], { minLength: 1 }),
    },
    { requiredKeys: [], noNullPrototype: true },
  );
  const property = fc.oneof(
    leaf,
    fc.tuple(leaf, leaf).map((anyOf) => ({ anyOf })),
    fc.constant({}),
  );
  const schema = fc.tuple(property, fc.subarray(['a'])).map(([a, required]) => object({ a }, { required }));
  const values = [{}, ...[0, 1, 1.5, 3, '', 'ab', 'abc', null].map((a) => ({ a }))];
  let compatible = 0;
  await fc.assert(
    fc.property(schema, schema, (earlier, later) => {
      if (inputBreaks(closed(earlier), closed(later)).length > 0) return;
      compatible++;
      expect(values.filter((args) => !validateInput(earlier, args) && validateInput(later, args))).toEqual([]);
    }),
    { seed: 5, numRuns: 500 },
  );
  expect(compatible).toBeGreaterThan(50);
});

describe('a tool and its capability', () => {
  const declared: any = validateDocument(capability('x.get', 'x', { input: object({ a: string }) })).document;
  const tool = (properties: object, more = {}) => ({ inputSchema: object(properties, more) });
  const strict = tool({ a: { ...string, maxLength: 9 } });

  test('fit where the server was stricter from the start, until it grows stricter in another way', () => {
    expect(misfits(declared, strict, strict)).toEqual([]);
    expect(misfits(declared, tool({ a: { ...string, maxLength: 9, pattern: '^a' } }), strict)).toHaveLength(1);
  });

  test('do not fit if the server’s schema is a chain of ten thousand references', () => {
    const links = Array.from({ length: 10_000 }, (_, at) => [`n${at}`, { items: { $ref: `#/$defs/n${at + 1}` } }]);
    const chained = tool({ a: { $ref: '#/$defs/n0' } }, { $defs: Object.fromEntries(links) });
    expect(misfits(declared, chained, strict)).toHaveLength(1);
  });

  test.each([
    ['is not listed', undefined],
    ['needs an argument that cannot be given', tool({ a: string, b: string }, { required: ['b'] })],
    ['has a malformed schema', tool({ a: string }, { required: [{ toString: 1 }] })],
    ['wants another type', tool({ a: integer })],
    ['is destructive, and published as a read', { ...tool({ a: string }), annotations: { destructiveHint: true } }],
  ])('never fit if the tool %s', (_, listed) => {
    expect(misfits(declared, listed)).toHaveLength(1);
  });
});
