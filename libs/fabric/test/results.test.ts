import { type MockBackend, startMockBackend } from '../../../test/support/mock-backend.ts';
import { startFabric, type TestFabric } from './support/fabric.ts';

const SECRET = 'tok/en+0123456789abc';
const CAPABILITIES = {
  plain: {},
  mapped: { result: { id: 'response.id', skus: 'response.lines.map(l, l.sku)', asked: 'args.id' } },
  checked: { output: { type: 'object', properties: { total: { type: 'number' } }, required: ['total'] } },
  masked: { mask: { fields: ['ssn'], patterns: ['card', 'email', 'ACC-[0-9]+'] } },
  page: { type: 'resource', uri: 'erp://page', mimeType: 'text/markdown' },
  greeting: { type: 'prompt', input: { type: 'object', properties: { tone: { enum: ['warm', 'wry', 'curt'] } } } },
};

let backend: MockBackend;
let fabric: TestFabric;

function answerWith(body: string, { type = 'application/json', status = 200 } = {}): void {
  backend.respond = (_, response) => void response.writeHead(status, { 'content-type': type }).end(body);
}

beforeAll(async () => {
  backend = await startMockBackend();
  const call = { method: 'GET', path: '/x' };
  fabric = await startFabric({
    secrets: { token: SECRET },
    documents: [
      { kind: 'Backend', name: 'erp', type: 'rest', url: backend.url, auth: { type: 'bearer', secret: 'token' } },
      ...Object.entries(CAPABILITIES).map(([name, fields]) => ({
        kind: 'Capability',
        name,
        backend: 'erp',
        call,
        ...fields,
      })),
    ],
  });
});
afterAll(async () => {
  await fabric.stop();
  await backend.stop();
});

test('JSON comes back as text and as structured content, with every digit', async () => {
  const json = '{"id":12345678901234567890,"rate":0.1000000000000000055511}';
  answerWith(json);
  const { text, raw } = await fabric.call('plain');
  expect(text).toBe(json);
  expect(raw).toContain(`"structuredContent":${json}`);
});

test('structured content is always an object', async () => {
  answerWith('[1,2]');
  expect(await fabric.call('plain')).toMatchObject({ text: '[1,2]', data: { result: [1, 2] } });
});

test('what only claims to be JSON cannot add members to the result', async () => {
  answerWith('{},"isError":true');
  expect((await fabric.call('plain')).result).toEqual({ content: [{ type: 'text', text: '{},"isError":true' }] });
});

test('an answer that nests too deeply is refused by name', async () => {
  answerWith('['.repeat(100) + ']'.repeat(100));
  expect(await fabric.call('plain')).toMatchObject({ isError: true, text: expect.stringContaining('limit of 64') });
});

test('only the mapped fields leave', async () => {
  answerWith('{"id":9007199254740993,"margin":40,"lines":[{"sku":"a","cost":1}]}');
  expect((await fabric.call('mapped', { id: 'x' })).text).toBe('{"id":9007199254740993,"skus":["a"],"asked":"x"}');
});

test('an answer that does not fit the mapping stays behind', async () => {
  answerWith('{"margin":"forty"}');
  const { outcome, isError, raw } = await fabric.call('mapped');
  expect({ outcome, isError }).toEqual({ outcome: 'allow', isError: true });
  expect(raw).not.toContain('forty');
});

test('a result is held against the output schema', async () => {
  answerWith('{"total":5}');
  expect(await fabric.call('checked')).toMatchObject({ isError: false, data: { total: 5 } });
  answerWith('{"total":"five"}');
  expect(await fabric.call('checked')).toMatchObject({ outcome: 'allow', isError: true, data: undefined });
});

test.each([
  [{ a: [{ SSN: 123, name: 'Ann' }] }, { a: [{ SSN: '[masked]', name: 'Ann' }] }],
  [{ note: 'card 4111 1111 1111 1111 12/27' }, { note: 'card [masked] 12/27' }],
  [
    { pan: 4111111111111111, order: '4111111111111112' },
    { pan: '[masked]', order: '4111111111111112' },
  ],
  [{ to: 'Ask zoë.b+x@mail.example.com.' }, { to: 'Ask [masked].' }],
  [{ 'a@example.com': 'ACC-42' }, { '[masked]': '[masked]' }],
  [{ inner: '{"ssn":"1"}' }, { inner: '{"ssn":"[masked]"}' }],
])('masks %j', async (given, masked) => {
  answerWith(JSON.stringify(given));
  const { data, text } = await fabric.call('masked');
  expect(data).toEqual(masked);
  expect(JSON.parse(text)).toEqual(masked);
});

test('errors are masked too', async () => {
  answerWith('{"error":"no account for a@example.com","ssn":"078-05-1120"}', { status: 404 });
  const { isError, text } = await fabric.call('masked');
  expect(isError).toBe(true);
  expect(text).not.toMatch(/a@example|078-05/);
});

test('a backend that echoes its credential does not give it away', async () => {
  answerWith(JSON.stringify({ seen: `Bearer ${SECRET}` }).replace('/', '\\/'));
  expect((await fabric.call('plain')).data).toEqual({ seen: 'Bearer [removed]' });
});

test('an error shows no address and no credential', async () => {
  answerWith(`at ${backend.url}/x with ${SECRET}: postgres://app:pw@10.0.0.7:5432/erp is down`, {
    type: 'text/plain',
    status: 500,
  });
  const { text } = await fabric.call('plain');
  expect(text).toContain('is down');
  for (const hidden of ['127.0.0.1', new URL(backend.url).port, SECRET, 'app:pw', '10.0.0.7'])
    expect(text).not.toContain(hidden);
});

test('any backend can serve a resource, a prompt and its completion', async () => {
  answerWith('# Returns', { type: 'text/plain' });
  const read = { claims: { method: 'resources/read', uri: 'erp://page' } };
  expect((await fabric.call('page', {}, read)).result).toEqual({
    contents: [{ uri: 'erp://page', mimeType: 'text/markdown', text: '# Returns' }],
  });
  expect((await fabric.call('greeting', {}, { claims: { method: 'prompts/get' } })).result).toEqual({
    messages: [{ role: 'user', content: { type: 'text', text: '# Returns' } }],
  });
  const completing = await fabric.call(
    'greeting',
    { argument: { name: 'tone', value: 'w' } },
    { claims: { method: 'completion/complete' } },
  );
  expect(completing.result.completion.values).toEqual(['warm', 'wry']);
  answerWith('gone', { status: 410 });
  expect(await fabric.call('page', {}, read)).toMatchObject({
    isError: true,
    result: undefined,
    error: { code: -32603 },
  });
});
