import 'reflect-metadata';
import { Injectable } from '@nestjs/common';
import { type MockBackend, startMockBackend } from '../../../test/support/mock-backend.ts';
import { createFabric, Handler, type HandlerContext, HandlerError } from '../src/index.ts';
import { startFabric, type TestFabric } from './support/fabric.ts';

@Injectable()
class Greetings {
  readonly word = 'Hello';
}

@Injectable()
class Steps {
  constructor(private readonly greetings: Greetings) {}

  @Handler('greet')
  greet(args: object, { user }: HandlerContext) {
    return { text: `${this.greetings.word}, ${user?.name}`, args, big: 2n ** 64n };
  }

  @Handler('steps')
  async steps({ steps }: { steps: string[] }, context: HandlerContext) {
    const results = [];
    for (const step of steps) {
      if (step === 'refuse') throw new HandlerError('The invoice is paid already.');
      if (step === 'crash') throw new Error('password=hunter2');
      if (step === 'hang') await new Promise(() => {});
      results.push(await context.call(step, { id: '1' }));
    }
    return { results };
  }
}

let erp: MockBackend;
let fabric: TestFabric;

beforeAll(async () => {
  erp = await startMockBackend(({ url }, response) => {
    if (url === '/drop') return void response.destroy();
    if (url.startsWith('/fail')) return void response.writeHead(409).end('taken');
    return { url, internal: true };
  });
  const rest = (name: string, method: string, more = {}) => ({
    kind: 'Capability',
    name,
    backend: 'erp',
    call: { method, path: `/${name}` },
    ...more,
  });
  const steps = { handler: 'steps', uses: ['get', 'post', 'drop', 'fail', 'pay'] };
  fabric = await startFabric({
    service: createFabric({ providers: [Greetings, Steps] }),
    documents: [
      { kind: 'Backend', name: 'erp', type: 'rest', url: erp.url },
      { kind: 'Backend', name: 'code', type: 'handler' },
      rest('get', 'GET', { result: { url: 'response.url' } }),
      rest('unlisted', 'GET'),
      rest('fail', 'GET'),
      rest('post', 'POST', { risk: 'R2' }),
      rest('drop', 'POST', { risk: 'R2' }),
      rest('pay', 'POST', { risk: 'R3' }),
      { kind: 'Capability', name: 'greet', backend: 'code', call: { handler: 'greet' } },
      { kind: 'Capability', name: 'absent', backend: 'code', risk: 'R2', call: { handler: 'absent' } },
      { kind: 'Capability', name: 'read', backend: 'code', call: steps },
      { kind: 'Capability', name: 'write', backend: 'code', risk: 'R2', call: steps },
      { kind: 'Capability', name: 'hasty', backend: 'code', risk: 'R2', timeout: '100ms', call: steps },
    ],
  });
});
beforeEach(() => void (erp.requests.length = 0));
afterAll(async () => {
  await fabric.stop();
  await erp.stop();
});

test('a handler is a method of a provider, and loses no digit', async () => {
  const { text } = await fabric.call('greet', '{"n":9007199254740993}', {
    claims: { user: { name: 'ann', groups: [] } },
  });
  expect(text).toBe('{"text":"Hello, ann","args":{"n":9007199254740993},"big":18446744073709551616}');
});

test('it gets mapped results, and each of its writes has a key of its own', async () => {
  const { data } = await fabric.call('write', { steps: ['get', 'post', 'post'] }, { claims: { idempotencyKey: 'k' } });
  expect(data.results[0]).toEqual({ url: '/get?id=1' });
  expect(erp.requests.map(({ headers }) => headers['idempotency-key'])).toEqual([undefined, 'k.1', 'k.2']);
});

test.each([
  ['read', 'unlisted', 'under "uses"'],
  ['read', 'post', 'higher risk'],
  ['write', 'pay', 'higher risk'],
])('%s may not call %s', async (name, step, problem) => {
  expect(await fabric.call(name, { steps: [step] })).toMatchObject({
    isError: true,
    text: expect.stringContaining(problem),
  });
  expect(erp.requests).toEqual([]);
});

test.each([
  ['write', ['refuse'], { outcome: 'allow', isError: true, text: 'The invoice is paid already.' }],
  ['write', ['fail'], { outcome: 'allow', isError: true, text: expect.stringContaining('taken') }],
  ['write', ['post', 'fail'], { outcome: 'unknown' }],
  ['write', ['drop'], { outcome: 'unknown' }],
  ['write', ['crash'], { outcome: 'unknown', message: expect.not.stringContaining('hunter2') }],
  ['hasty', ['hang'], { outcome: 'unknown' }],
  ['absent', [], { outcome: 'unavailable', notSent: true }],
])('%s with the steps %j ends as it should', async (name, steps, ending) => {
  expect(await fabric.call(name, { steps })).toMatchObject(ending);
});
