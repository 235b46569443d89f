import { Decimal } from 'decimal.js';
import * as fc from 'fast-check';
import { canonicalJson, parseJson } from '#json';

const SEEDED = { seed: 10, numRuns: 2000 };

const literal = fc.oneof(
  fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,24})?([eE][+-]?\d{1,3})?$/, { size: 'max' }),
  fc.constantFrom(
    '9007199254740991',
    '9007199254740993',
    '0.30000000000000004',
    '1e200',
    '2e200',
    '999999999999999e99',
  ),
);
const quoted = fc
  .array(fc.oneof(literal, fc.constantFrom('"', '\\', ',', ':', '[', '\n', '__proto__')), { maxLength: 3 })
  .map((pieces) => JSON.stringify(pieces.join('')));
// Node 24.16 can misread an escaped key once it has read a key with a backslash, so it is no judge of those.
const key = quoted.filter((json) => !json.includes('\\\\'));
const { text } = fc.letrec<{ text: string }>((tie) => ({
  text: fc.oneof(
    { maxDepth: 3 },
    literal,
    quoted,
    fc.array(tie('text'), { maxLength: 4 }).map((items) => `[${items.join(', ')}]`),
    fc
      .array(fc.tuple(key, tie('text')), { maxLength: 4 })
      .map((pairs) => `{${pairs.map((pair) => pair.join(':')).join()}}`),
  ),
}));

/** The engine's own reading, with each number as the value that its source spells. */
const spelt = (json: string) =>
  JSON.stringify(
    JSON.parse(json, (_key, value, context?) =>
      typeof value === 'number' ? { number: new Decimal(context.source).toString() } : value,
    ),
  );

test('what is read and written again has the same strings, and numbers of the same value', async () => {
  await fc.assert(
    fc.property(text, (json) => {
      expect(spelt(JSON.stringify(parseJson(json)))).toBe(spelt(json));
    }),
    SEEDED,
  );
});

test('damaged text is refused exactly when the engine refuses it', async () => {
  const isRead = (parse: (json: string) => unknown, json: string) =>
    Promise.try(parse, json).then(
      () => true,
      () => false,
    );
  const damage = fc.constantFrom('', '-', '0', '.', 'e', '+', '"', '\\', ',', ' ');
  await fc.assert(
    fc.asyncProperty(text, fc.nat(), damage, fc.nat(1), async (json, place, added, removed) => {
      const at = place % json.length;
      const damaged = json.slice(0, at) + added + json.slice(at + removed);
      expect(await isRead(parseJson, damaged)).toBe(await isRead(JSON.parse, damaged));
    }),
    SEEDED,
  );
});

test('a number has one canonical form, however it is spelt', async () => {
  await fc.assert(
    fc.property(literal, (number) => {
      const value = new Decimal(number);
      const forms = [number, value.toFixed(), value.toExponential()].map((form) => canonicalJson(parseJson(form)));
      expect(new Set(forms).size).toBe(1);
      expect(value.eq(forms[0])).toBe(true);
    }),
    SEEDED,
  );
});
