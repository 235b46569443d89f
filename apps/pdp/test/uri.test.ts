import * as fc from 'fast-check';
import { normalizeUri, UriTemplate } from '../src/resources/uri.ts';

const match = (template: string, uri: string) => new UriTemplate(template).match(normalizeUri(uri) ?? '');

test.each([
  ['ERP://policies/%72eturns', 'erp://policies/returns'],
  ['erp://policies/x/../returns', 'erp://policies/returns'],
  ['erp://policies/x/%2e%2E/returns', 'erp://policies/returns'],
  ['erp://policies/a%2fb', 'erp://policies/a%2Fb'],
  ['no uri', undefined],
  ['erp://policies/%%32e', undefined],
])('%s is normalised to %s', (uri, normal) => expect(normalizeUri(uri)).toBe(normal));

test.each([
  ['erp://orders/{id}', 'erp://orders/a%20b', { id: 'a b' }],
  ['erp://orders/{id}/lines/{line}', 'erp://orders/1/lines/2', { id: '1', line: '2' }],
  ['file:///docs/{+path}', 'file:///docs/a/b.txt', { path: 'a/b.txt' }],
  ['erp://orders/{id}', 'erp://orders/1/secret', undefined],
  ['erp://orders/{id}', 'erp://orders/1%2Fsecret', undefined],
  ['erp://orders/{id}', 'erp://orders/1?all=true', undefined],
  ['erp://orders/{id}', 'erp://orders/%FF', undefined],
  ['erp://orders/{id}.json', 'erp://orders/1xjson', undefined],
  ['file:///docs/{+path}', 'file:///docs/../etc/passwd', undefined],
  ['file:///docs/{+path}', 'file:///docs/..%2Fetc/passwd', undefined],
])('%s reads %s as %j', (template, uri, values) => expect(match(template, uri)).toEqual(values));

test('no URI climbs out of a template, and a normal one stays as it is', async () => {
  const piece = fc.constantFrom(
    'a',
    '.',
    '..',
    '/',
    '\\',
    '%2e',
    '%2F',
    '%5c',
    '%',
    '%25',
    '%32',
    '2',
    'e',
    '?',
    '#',
    ' ',
    '\t',
    'é',
  );
  const property = fc.property(fc.array(piece, { maxLength: 10 }), (pieces) => {
    const normal = normalizeUri(`erp://docs/public/${pieces.join('')}`);
    if (normal === undefined) return;
    expect(normalizeUri(normal)).toBe(normal);
    expect(match('erp://docs/public/{+path}', normal)?.path.split(/[/\\]/) ?? []).not.toContain('..');
  });
  await fc.assert(property, { seed: 11, numRuns: 3000 });
});
