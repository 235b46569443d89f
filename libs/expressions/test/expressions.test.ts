import { evaluate as evaluateByLibrary } from '@marcbachmann/cel-js';
import * as fc from 'fast-check';
import { compileExpression, compileTemplate, ExpressionError, fieldsRead } from '#expressions';
import { parseJson } from '#json';

const args = parseJson(`{
  "qty": 3, "price": 19.99, "id": 12345678901234567890123, "tiny": 0.1000000000000000000001, "none": null,
  "lines": [{ "sku": "a", "qty": 1 }, { "sku": "b", "qty": 2.5 }], "constructor": "x", "x-y": 1, "name": "Zoë"
}`);
const now = new Date('2026-07-01T22:30:00Z');
const evaluate = (source: string, more = {}) => compileExpression(source).evaluate({ args, now, ...more });

test.each([
  ['1 == 1.0 && args.qty == 3.0 && args.qty in [3u]', 'true'],
  ['args.qty * args.price', '59.97'],
  ['0.1 + 0.2 == 0.3', 'true'],
  ['7 / 2', '3.5'],
  ['int(-7 / 2)', '-3'],
  ['7 % 4 - -1', '4'],
  ['9007199254740991 + 2', '9007199254740993'],
  ['args.id', '12345678901234567890123'],
  ['args.id + 1', '12345678901234567890124'],
  ['args.id == 12345678901234567890122', 'false'],
  ['args.id > 12345678901234567890122 && args.id <= 12345678901234567890123', 'true'],
  ['args.tiny > 0.1 && args.tiny == 0.1000000000000000000001', 'true'],
  ['string(args.id)', '"12345678901234567890123"'],
  ['double("1234567890123456789.50")', '1234567890123456789.5'],
  ['round(2.345, 2)', '2.35'],
  ['sum(args.lines.map(l, l.qty * 0.1))', '0.35'],
  [`args.lines.map(l, {'sku': l.sku, 'qty': l.qty})`, '[{"sku":"a","qty":1},{"sku":"b","qty":2.5}]'],
  ['args.lines.map(l, l.qty > 1, l.sku)', '["b"]'],
  ['args.lines.filter(l, l.qty > 1).size()', '1'],
  [
    '[args.lines.all(l, l.qty > 1), args.lines.exists(l, l.qty > 1), [1, 1].exists_one(n, n == 1)]',
    '[false,true,false]',
  ],
  ['[[1], [2]].map(x, x.map(x, x + 1) + x)', '[[2,1],[3,2]]'],
  ['cel.bind(total, args.qty + 1, total * total)', '16'],
  [`{'a': [1.0]} == {'a': [1]} && {'a': 1} != {'a': 1, 'b': 1} && [1] != [1, 1] && 1 != '1'`, 'true'],
  [
    '[has(args.qty), has(args.none), has(args.toString), "valueOf" in args, "qty" in args]',
    '[true,true,false,false,true]',
  ],
  ['args.constructor + string(size(args))', '"x9"'],
  ['[args.?note.orValue("-"), args.?qty.orValue(0), args.?a.b.hasValue()]', '["-",3,false]'],
  [`{'note': args.?note, 'qty': args.?qty}`, '{"qty":3}'],
  ['args.absent > 1 || true', 'true'],
  ['args.absent > 1 && false', 'false'],
  ['args.qty > 2 ? "many" : args.absent', '"many"'],
  ['type(args.name) == string && type(args) == map', 'true'],
  ['[size(args.name), args.name.substring(1), args.name.indexOf("o"), "b" > "a"]', '[3,"oë",1,true]'],
  ['"\u212aEY".lowerAscii()', '"\u212aey"'],
  ['"a,b".split(",").join("-").replace("a", "$&")', '"$&-b"'],
  ['args.name.matches("^Z.+$") && !"a\\n".matches("^a$")', 'true'],
  ['emailDomain("Ann Lee <Ann.Lee+x@Example.COM>")', '"example.com"'],
  ['"ann@exämple.com".emailDomain()', '"xn--exmple-cua.com"'],
  ['urlHost("https://example.com@Evil.test.:8443/example.com")', '"evil.test"'],
  [
    '[timeOfDay(now, "Europe/Paris"), timeOfDay(now, "America/St_Johns"), timeOfDay(now, "UTC")]',
    '["00:30","20:00","22:30"]',
  ],
  ['[now.getDayOfWeek(), now.getDayOfWeek("Asia/Tokyo"), now.getHours("Asia/Tokyo")]', '[3,4,7]'],
  ['now - duration("1h")', '"2026-07-01T21:30:00Z"'],
  ['now - timestamp("2026-07-01T23:00:00.000000+02:00") > duration("1h")', 'true'],
  ['[isoDate("30/09/2026", "DD/MM/YYYY"), isoDate(args.none, "DD/MM/YYYY")]', '["2026-09-30",null]'],
  ['formatDate("2026-09-30", "MM.DD.YYYY")', '"09.30.2026"'],
])('%s is %s', (source, json) => {
  expect(JSON.stringify(evaluate(source))).toBe(json);
});

test.each([
  ['args.absent', 'args.absent is absent'],
  ['args.absent > 1 || false', 'args.absent is absent'],
  ['args.lines.all(l, l.absent)', 'l.absent is absent'],
  ['args.lines[2]', 'is absent'],
  ['args.lines.length', 'is absent'],
  ['args.name > 1', 'cannot take string and number'],
  ['args.none < 1', 'cannot take null and number'],
  ['!args.qty', 'true or false'],
  ['1 / 0', 'divides by zero'],
  ['1 % 0', 'divides by zero'],
  ['int("")', 'not a number'],
  ['double("NaN")', 'not a number'],
  ['sum(["1"])', 'list of numbers'],
  ['1 +', 'at character'],
  ['lower(args.name)', 'no function lower()'],
  ['other', 'no variable "other"'],
  ['"a".matches("(?=a)")', 'not valid RE2'],
  ['isoDate("31/09/2026", "DD/MM/YYYY")', 'does not fit'],
  ['isoDate("30-09-2026", "DD/MM/YYYY")', 'does not fit'],
  ['timestamp("2026-09-30T12:00:00.000")', 'not a time'],
  ['timeOfDay(now, "Paris")', 'time zone is unknown'],
])('%s fails: %s', (source, message) => {
  expect(() => evaluate(source)).toThrow(ExpressionError);
  expect(() => evaluate(source)).toThrow(message);
});

test.each([
  'a@evil.test, b@example.com',
  'a@evil.test@example.com',
  '"a@evil.test"@example.com',
  'a%evil.test@example.com',
  'a@evil.test <b@example.com>',
  'a@example.com\nBcc: b@evil.test',
  'a@example.com (b@evil.test)',
  'example.com',
])('%j has no e-mail domain', (text) => {
  expect(() => evaluate('emailDomain(text)', { text })).toThrow('not one plain e-mail address');
});

test.each([
  'https://example.com\\@evil.test',
  'https://exam\tple.com',
  '//example.com',
  'https:example.com',
  'https://a@b@c',
])('%j has no host', (text) => expect(() => evaluate('urlHost(text)', { text })).toThrow('not a plain absolute URL'));

test.each([
  '[string("2"), string(true), string(2), string(2.5), string(b"ab"), b"ab".string(), string(2u)]',
  '[string(size("añ")), string("añ".size()), string(size(b"añ")), string(size([1])), string({"a": 1}.size())]',
  '[bool("true"), bool(false), uint(2) == 2u, int("-12") == -12, int(2.9) == 2, double(2) == 2.0, dyn(1) == 1]',
  '[bytes("a").hex(), bytes("a").base64(), string(b"a".at(0)), string(b"a" + b"b")]',
  '[" a ".trim(), "abc".substring(1, 2), string("aba".lastIndexOf("a")), string("aba".indexOf("a", 1)), "a".upperAscii()]',
  '"a,b,c".split(",", 2) + [["a", "b"].join()]',
  '["ab".contains("b"), "ab".startsWith("b"), "ab".endsWith("b"), false < true, "a" <= "a", null == null]',
  '[timestamp(86400) == timestamp("1970-01-02T00:00:00Z"), timestamp(0) + duration("1h") > timestamp(0)]',
  '[timestamp(0).getFullYear() == 1970, timestamp(0).getMonth("America/Lima") == 11, duration("90m").getHours() == 1]',
  '[type(1) == int, type(1.5) == double, type([]) == list, type(null) == null_type, type(true) == bool]',
])('%s means what it does in standard CEL', (source) => {
  expect(evaluate(source)).toEqual(evaluateByLibrary(source));
});

test('an error never quotes a value', () => {
  for (const source of ['bool(secret)', 'duration(secret)', 'args[secret]', 'int(secret)', 'timeOfDay(now, secret)']) {
    expect(() => evaluate(source, { secret: 'hunter2' })).toThrow(/^(?!.*hunter2)/s);
  }
});

test('whole numbers of any length compute exactly', async () => {
  const whole = fc.bigInt(-(10n ** 40n), 10n ** 40n);
  const property = fc.property(whole, whole, (a, b) => {
    const result = evaluate('[string(a * b - a), a < b]', { a: parseJson(`${a}`), b: parseJson(`${b}`) });
    expect(result).toEqual([`${a * b - a}`, a < b]);
  });
  await fc.assert(property, { seed: 1 });
});

describe('nothing can stall', () => {
  const list = Array.from({ length: 5000 }, (_, index) => index);

  test.each([
    'list.all(a, list.all(b, list.all(c, true)))',
    'list.exists(a, list.exists(b, false)) || true',
    'list.map(a, list)',
    'list.all(a, a in list)',
    'list.map(a, text + text)',
    'text.matches("a[ab]{900}c")',
    'text.replace("a", text)',
  ])('%s runs out of steps', (source) => {
    expect(() => evaluate(source, { list, text: 'a'.repeat(100_000) })).toThrow('limit of 5000000 steps');
  });

  test('a pattern that would backtrack without end is answered', () => {
    expect(evaluate('text.matches("^(a+)+$")', { text: `${'a'.repeat(50_000)}!` })).toBe(false);
  });

  test.each(['1e999999999', '1e-999'])('%s is refused', (literal) => {
    expect(() => evaluate('n % 7 == 0', { n: parseJson(literal) })).toThrow('limit of 200 digits');
  });
});

describe('a template', () => {
  test('leaves out a plain path to something absent, and keeps other leaves as they are', () => {
    const tree = {
      a: 'args.absent.deeper',
      b: ['args["x-y"]', 'args.gone', 2],
      c: { d: 'args.id', e: null, f: 'args.none' },
    };
    expect(JSON.stringify(compileTemplate(tree)({ args }))).toBe(
      '{"b":[1,2],"c":{"d":12345678901234567890123,"e":null,"f":null}}',
    );
  });

  test('fails if a computation needs what is absent', () => {
    expect(() => compileTemplate({ a: 'args.absent + 1' })({ args })).toThrow('args.absent is absent');
  });

  test('tells which fields it reads', () => {
    expect(fieldsRead({ a: 'args.a.b', b: ['[1].map(args, args.z) + args["c"]'] }, 'args')).toEqual(
      new Set(['a', 'c']),
    );
    expect(fieldsRead({ a: 'args[args.key]' }, 'args')).toBe('all');
  });
});
