import * as fc from 'fast-check';
import { canonicalJson, digestOf, exceedsDepth, isJsonObject, parseJson } from '#json';

test.each(['9007199254740993', '[-9007199254740993]', '{"a": 0.12345678901234567890123}', '[1,1e400]', '[1e-400]'])(
  '%s keeps its digits',
  (text) => expect(JSON.stringify(parseJson(text))).toBe(text.replace(' ', '')),
);

test('a number that fits stays a number, and a long one is no object', () => {
  const [small, long] = parseJson('[1.5000000000000000000, 12345678901234567890]');
  expect(small).toBe(1.5);
  expect(isJsonObject(long)).toBe(false);
});

test('any integer survives a round trip', async () => {
  const roundTrips = (n) => JSON.stringify(parseJson(`{"n":${n}}`)) === `{"n":${n}}`;
  await fc.assert(fc.property(fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n }), roundTrips), { seed: 1 });
});

test('equal values share a digest, whatever their spelling', () => {
  const digest = (text) => digestOf(parseJson(text));
  expect(digest('{"b":1.0,"a":[9007199254740993.0]}')).toBe(digest('{"a":[9007199254740993],"b":1}'));
  expect(digest('[9007199254740993]')).not.toBe(digest('[9007199254740992]'));
  expect(canonicalJson(parseJson('{"__proto__":1,"a":"1"}'))).toBe('{"__proto__":1,"a":"1"}');
});

test('nesting is counted in arrays and objects', () => {
  expect(exceedsDepth({ a: [1] }, 2)).toBe(false);
  expect(exceedsDepth({ a: [{}] }, 2)).toBe(true);
});
