import { posix } from 'node:path';
import * as fc from 'fast-check';
import { Catalog } from '#documents';
import { ResourceIndex } from '../src/resources/resource-index.ts';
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

describe('a broad template beside closer resources', () => {
  const uris = {
    any: 'erp://docs/{+path}',
    secret: 'erp://docs/secret/{name}',
    boss: 'erp://docs/boss@example.com',
    board: 'erp://docs/board%40example.com/{name}',
  };
  const resources = Object.entries(uris).map(([name, uri]) => ({
    kind: 'Capability',
    type: 'resource',
    version: '1.0.0',
    name,
    uri,
  }));
  const index = new ResourceIndex(new Catalog(resources));
  const meant = (uri: string) => index.locate(uri)?.candidates[0].name;

  test.each([
    ['erp://docs/public/a%40b%20c', 'any'],
    ['erp://docs/secret/a%40b', 'secret'],
    ['erp://docs/boss@example.com', 'boss'],
    ['erp://docs/board%40example.com/minutes', 'board'],
    ['erp://docs/secret%2Fpay', undefined],
    ['erp://docs/secret%5Cpay', undefined],
    ['erp://docs//secret/pay', undefined],
    ['erp://docs/boss%40example.com', undefined],
    ['erp://docs/board@example.com/minutes', undefined],
  ])('%s means %s', (uri, name) => expect(meant(uri)).toBe(name));

  test('is never given a path that a backend would read as one of theirs', async () => {
    const slash = fc.constantFrom('/', '//', '%2F', '%2f', '\\', '%5C', '/./', '/x/../', '%2F%2e%2F');
    const word = fc.constantFrom('secret', '%73ecret', 'pay', 'boss@example.com', 'boss%40example%2Ecom', '');
    const property = fc.property(fc.array(fc.tuple(word, slash), { maxLength: 2 }), word, (folders, last) => {
      const found = index.locate(`erp://docs/${folders.flat().join('')}${last}`);
      if (found?.candidates[0].name !== 'any') return;
      const path = posix.normalize(`/${found.variables.path.replaceAll('\\', '/')}`);
      expect(path).not.toMatch(/^\/(secret\/[^/]+|boss@example\.com)$/);
    });
    await fc.assert(property, { seed: 11, numRuns: 3000 });
  });
});
