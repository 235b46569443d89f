import { create, fromBinary } from '@bufbuild/protobuf';
import * as fc from 'fast-check';
import { DecisionSchema } from '#proto/pdp/v1/pdp';
import { GetCatalogRequestSchema } from '#proto/registry/v1/catalog';
import { fastEncoderOf } from '../src/encoder.ts';

test('what the fast encoder writes, protobuf-es reads back unchanged', async () => {
  const text = fc.string({ unit: 'grapheme', size: 'medium' });
  const decision = fc.record(
    {
      id: text,
      verdict: fc.nat(8),
      permit: fc.record({ claimsJson: text, argumentsJson: text }),
      timeoutMs: fc.nat(),
      admitted: fc.boolean(),
      resultJson: fc.uint8Array(),
      scopes: fc.array(text),
    },
    { requiredKeys: [], noNullPrototype: true },
  );
  const encode = fastEncoderOf(DecisionSchema);
  const roundTrips = (given) =>
    expect(fromBinary(DecisionSchema, new Uint8Array(encode(given)))).toEqual(create(DecisionSchema, given));
  await fc.assert(fc.property(decision, roundTrips), { seed: 1 });
});

test.each(['a\uD800', `${'a'.repeat(100)}\uD800`])('half a surrogate pair still gives valid UTF-8', (id) => {
  expect(fromBinary(DecisionSchema, fastEncoderOf(DecisionSchema)({ id })).id).toBe(id.toWellFormed());
});

test('a message that it cannot write is refused at the start', () => {
  expect(() => fastEncoderOf(GetCatalogRequestSchema)).toThrow('cannot be a oneof');
});
