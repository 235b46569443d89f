import * as fc from 'fast-check';
import { startMockBackend, type MockBackend, type Responder } from '../../../test/support/mock-backend.ts';
import { describeAdapterContract } from './support/contract.ts';
import { startFabric, type TestFabric } from './support/fabric.ts';

describeAdapterContract('rest', async () => {
  const mock = await startMockBackend(({ url, body }, response) => {
    if (url === '/echo') response.setHeader('content-type', 'application/json').end(body);
    if (url === '/fail') response.writeHead(422).end(`${mock.url} refused the token t0p-secret`);
    if (url === '/large') return { text: 'x'.repeat(300_000) };
    return undefined;
  });
  const post = (path: string) => ({ call: { method: 'POST', path } });
  return {
    port: Number(new URL(mock.url).port),
    backend: (port) => ({ type: 'rest', url: `http://127.0.0.1:${port}`, auth: { type: 'bearer', secret: 'token' } }),
    secrets: { token: 't0p-secret' },
    capabilities: { echo: post('/echo'), fail: post('/fail'), hang: post('/hang'), large: post('/large') },
    hung: () => mock.requests.filter(({ url }) => url === '/hang').length,
    stop: () => mock.stop(),
  };
});

const colours = ['blue', 'black'];
const rgb = { R: 100, G: 200 };
/** The examples of the OpenAPI specification: place, style, explode, then a list and an object as they are written. */
const STYLES: [string, string, boolean, string, string][] = [
  ['path', 'simple', false, 'blue,black', 'R,100,G,200'],
  ['path', 'simple', true, 'blue,black', 'R=100,G=200'],
  ['path', 'label', false, '.blue,black', '.R,100,G,200'],
  ['path', 'label', true, '.blue.black', '.R=100.G=200'],
  ['path', 'matrix', false, ';color=blue,black', ';color=R,100,G,200'],
  ['path', 'matrix', true, ';color=blue;color=black', ';R=100;G=200'],
  ['query', 'form', false, '?color=blue,black', '?color=R,100,G,200'],
  ['query', 'form', true, '?color=blue&color=black', '?R=100&G=200'],
  ['query', 'spaceDelimited', false, '?color=blue%20black', '?color=R%20100%20G%20200'],
  ['query', 'pipeDelimited', false, '?color=blue%7Cblack', '?color=R%7C100%7CG%7C200'],
  ['query', 'deepObject', true, '?color%5B0%5D=blue&color%5B1%5D=black', '?color%5BR%5D=100&color%5BG%5D=200'],
  ['query', 'json', false, '?color=%5B%22blue%22%2C%22black%22%5D', '?color=%7B%22R%22%3A100%2C%22G%22%3A200%7D'],
];

const post = (more: object) => ({ method: 'POST', path: '/x', ...more });
const CALLS: Record<string, object> = {
  get: { method: 'GET', path: '/orders/{id}/lines' },
  delete: { method: 'DELETE', path: '/orders/{id}' },
  put: { method: 'PUT', path: '/orders/{id}', query: { dry: 'args.dry' } },
  mapped: post({ body: { order: { number: 'args.id', note: 'args.note' }, source: "'agent'", urgent: true } }),
  bodiless: post({ body: null }),
  fixed: {
    method: 'GET',
    path: '/search?v=2&q=name:{name}&n={n}',
    query: { tenant: "'acme'" },
    styles: { filter: { explode: true } },
  },
  header: { method: 'GET', path: '/x', headers: { 'X-Note': 'args.note' }, cookies: { a: 'args.cookie', b: "'2'" } },
  form: post({ contentType: 'application/x-www-form-urlencoded' }),
  multipart: post({ contentType: 'multipart/form-data', files: { photo: 'image/png' } }),
  xml: post({
    contentType: 'application/xml',
    body: { pet: { '@id': 'args.id', name: 'args.name', tag: 'args.tags' } },
  }),
  bytes: post({ contentType: 'application/pdf', body: 'args.file' }),
  ...Object.fromEntries(
    STYLES.map(([place, style, explode]) => [
      `${place}.${style}.${explode}`,
      { method: 'GET', path: place === 'path' ? '/x/{color}' : '/x/', styles: { color: { style, explode } } },
    ]),
  ),
};

describe('a rest backend', () => {
  let mock: MockBackend;
  let fabric: TestFabric;
  const ok: Responder = () => ({ ok: true });

  beforeAll(async () => {
    mock = await startMockBackend();
    const capability = (name: string, call: object) => ({ kind: 'Capability', name, backend: 'api', call });
    fabric = await startFabric({
      config: { fabric: { probeEvery: '1h' } },
      documents: [
        { kind: 'Backend', name: 'api', type: 'rest', url: `${mock.url}/v1/` },
        { kind: 'Backend', name: 'watched', type: 'rest', url: `${mock.url}/v1`, health: '/well' },
        ...Object.entries(CALLS).map(([name, call]) => capability(name, call)),
        { ...capability('fields', CALLS.get!), result: { got: 'response' } },
      ],
    });
  });
  afterAll(() => Promise.all([fabric?.stop(), mock?.stop()]));
  beforeEach(() => void (mock.respond = ok));

  const calls = () => mock.requests.filter(({ url }) => !['/v1/', '/v1/well'].includes(url));
  async function sent(name: string, args: object | string) {
    expect(await fabric.call(name, args)).toMatchObject({ outcome: 'allow', isError: false });
    return calls().at(-1)!;
  }
  async function refused(name: string, args: object) {
    const before = calls().length;
    const called = await fabric.call(name, args);
    expect(called).toMatchObject({ outcome: 'invalid', notSent: true });
    expect(calls()).toHaveLength(before);
    return called.message;
  }

  test('other arguments go to the query for GET and DELETE, and else to a JSON body', async () => {
    const args = { id: 7, reason: 'a b&c', dry: true };
    expect(await sent('get', args)).toMatchObject({ url: '/v1/orders/7/lines?reason=a%20b%26c&dry=true', body: '' });
    expect(await sent('delete', args)).toMatchObject({ url: '/v1/orders/7?reason=a%20b%26c&dry=true', body: '' });
    expect(await sent('put', args)).toMatchObject({
      url: '/v1/orders/7?dry=true',
      body: '{"reason":"a b&c"}',
      headers: { 'content-type': 'application/json' },
    });
  });

  test('a mapped body is the whole body, without what is absent', async () => {
    const { body } = await sent('mapped', { id: 7, other: 1 });
    expect(JSON.parse(body)).toEqual({ order: { number: 7 }, source: 'agent', urgent: true });
    expect(await sent('bodiless', { id: 7 })).toMatchObject({ url: '/v1/x', body: '' });
  });

  test('numbers keep their digits in a path and a query', async () => {
    const { url } = await sent('get', '{"id":9007199254740993,"small":0.00000001}');
    expect(url).toBe('/v1/orders/9007199254740993/lines?small=0.00000001');
  });

  test.each(['..', '.', '', '../admin', 'a/../b', 'a\\..\\b', '..;x', '\ud800', null, [], ['..']])(
    'the path argument %j is refused',
    async (id) => void expect(await refused('get', { id })).toMatch(/"id"|path|Unicode/),
  );

  test('any other path argument stays one segment, and arrives as it was', async () => {
    const pieces = fc.constantFrom(
      '.',
      '..',
      '/',
      '\\',
      '%2e',
      '%2F',
      '?',
      '#',
      '@',
      ':',
      ' ',
      '\r\n',
      'é',
      'a',
      '{id}',
    );
    const property = fc.asyncProperty(fc.string({ unit: pieces, minLength: 1, maxLength: 5 }), async (id) => {
      if ((await fabric.call('get', { id })).outcome === 'invalid')
        return expect(id).toMatch(/(^|[/\\])\.\.?($|[/\\?#])/);
      const { pathname, search } = new URL(calls().at(-1)!.url, mock.url);
      expect([pathname.split('/').map(decodeURIComponent), search]).toEqual([['', 'v1', 'orders', id, 'lines'], '']);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test('no argument replaces or repeats a parameter that the document fixes', async () => {
    const { url } = await sent('fixed', { name: 'a&b', n: 3, tenant: 'other', v: 1, more: { tenant: 'other' } });
    expect(url).toBe('/v1/search?v=2&q=name:a%26b&n=3&tenant=acme&more%5Btenant%5D=other');
    expect(await refused('fixed', { name: 'a', n: 1, filter: { tenant: 'other' } })).toContain('tenant');
  });

  test('an argument fills one header or cookie, and can start no other', async () => {
    const { headers, url } = await sent('header', { note: '"<a>" ..', cookie: '1; admin=1' });
    expect(headers).toMatchObject({ 'x-note': '"<a>" ..', cookie: 'a=1%3B%20admin%3D1; b=2' });
    expect(url).toBe('/v1/x');
    expect(await refused('header', { note: 'a\r\nX-Admin: 1' })).toContain('X-Note');
  });

  test.each(STYLES)('in a %s, the style %s with explode %s', async (place, style, explode, list, object) => {
    const name = `${place}.${style}.${explode}`;
    expect((await sent(name, { color: colours })).url).toBe(`/v1/x/${list}`);
    expect((await sent(name, { color: rgb })).url).toBe(`/v1/x/${object}`);
  });

  test('form, multipart, XML and binary bodies', async () => {
    const text = 'a&b="c"\n<d>\r\n--';
    expect([...new URLSearchParams((await sent('form', { text, n: [1, 2] })).body)]).toEqual([
      ['text', text],
      ['n', '1'],
      ['n', '2'],
    ]);

    const { body, headers } = await sent('multipart', { text, photo: btoa('PNG'), meta: { a: 1 }, 'x"\r\ny': 1 });
    const form = await new Response(body, { headers: { 'content-type': headers['content-type']! } }).formData();
    expect([...form.keys()]).toEqual(['text', 'photo', 'meta', 'x"\r\ny']);
    const photo = form.get('photo') as File;
    expect([form.get('text'), form.get('meta'), photo.type, await photo.text()]).toEqual([
      text,
      '{"a":1}',
      'image/png',
      'PNG',
    ]);

    expect((await sent('xml', { id: '"1"', name: '</name>', tags: ['a', 'b'] })).body).toContain(
      '<pet id="&quot;1&quot;"><name>&lt;/name&gt;</name><tag>a</tag><tag>b</tag></pet>',
    );
    expect((await sent('bytes', { file: btoa('%PDF') })).body).toBe('%PDF');
    expect(await refused('bytes', { file: 'not base64!' })).toContain('base64');
  });

  test('text, XML, binary and empty answers', async () => {
    const answer = (name: string, type: string, content: string | Buffer, status = 200) => {
      mock.respond = (_, response) => void response.writeHead(status, { 'content-type': type }).end(content);
      return fabric.call(name, { id: 1 });
    };
    expect((await answer('get', 'text/csv; charset=iso-8859-1', Buffer.from('é,1', 'latin1'))).text).toBe('é,1');
    expect((await answer('get', 'application/json', '\ufeff{"a":1}')).data).toEqual({ a: 1 });
    const xml = '<o id="007"><l>1</l><l>2</l></o>';
    expect((await answer('get', 'text/xml', xml)).text).toBe(xml);
    expect((await answer('fields', 'text/xml', xml)).data).toEqual({ got: { o: { '@id': '007', l: ['1', '2'] } } });
    const { result } = await answer('get', 'image/png', Buffer.from([0x89, 0xff]));
    expect(result.content).toEqual([{ type: 'image', mimeType: 'image/png', data: 'if8=' }]);
    expect(await answer('get', 'application/json', '', 204)).toMatchObject({
      isError: false,
      text: expect.stringContaining('204'),
    });
  });

  test('a redirect is neither followed nor shown', async () => {
    mock.respond = (_, response) => void response.writeHead(302, { location: '/elsewhere' }).end('Go to /elsewhere');
    const { isError, raw } = await fabric.call('get', { id: 1 });
    expect([isError, raw.includes('elsewhere'), calls().at(-1)!.url]).toEqual([true, false, '/v1/orders/1/lines']);
  });

  test('a health path must answer 2xx, and without one any answer will do', async () => {
    expect(await fabric.probe('watched')).toMatchObject({ healthy: true });
    mock.respond = (_, response) => void response.writeHead(404).end();
    expect(await fabric.probe('watched')).toMatchObject({ healthy: false, problem: expect.stringContaining('404') });
    expect(await fabric.probe('api')).toMatchObject({ healthy: true });
  });
});
