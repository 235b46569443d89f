import * as fc from 'fast-check';
import { parseXml, XmlError, XmlReader, XmlWriter } from '../src/index.ts';

test('any text that XML can carry comes back the same, from an element and from an attribute', async () => {
  const unit = fc.constantFrom('<', '>', '&', '"', "'", '\r', '\n', '\t', ' ', ']]>', '&amp;', '<!--', 'é', '😀', 'a');
  const property = fc.property(fc.string({ unit }), (text) => {
    const value = { '@note': text, note: text };
    expect(new XmlReader().read(parseXml(new XmlWriter().field({ name: 'a' }, value)))).toEqual(value);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ['007', '7'],
  ['+.5', '0.5'],
  [' -1.E3 ', '-1000'],
  ['12345678901234567890.12', '12345678901234567890.12'],
  ['INF', '"INF"'],
])('the number %j reads as %s', (text, json) => {
  expect(JSON.stringify(new XmlReader().read(parseXml(`<a>${text}</a>`), 'number'))).toBe(json);
});

test('an element named __proto__ is a member like any other', () => {
  expect(JSON.stringify(new XmlReader().read(parseXml('<a><__proto__>1</__proto__></a>')))).toBe('{"__proto__":"1"}');
});

test('deep nesting is refused', () => {
  expect(() => parseXml('<a>'.repeat(100_000))).toThrow(new XmlError('its elements nest more than 128 deep.'));
});
