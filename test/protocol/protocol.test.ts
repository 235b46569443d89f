import { fileURLToPath } from 'node:url';
import { RevocationService } from '#proto/entitlements/v1/revocation';
import { eventually } from '../support/eventually.ts';
import { type Stack, startStack } from '../support/stack.ts';
import { connectHost, listenTo, startBalancer } from './hosts.ts';
import { MEMO, startUpstreams } from './upstreams.ts';

const ERAS = ['legacy', 'modern'] as const;
const declaring = (capabilities: object) => ({ meta: { 'io.modelcontextprotocol/clientCapabilities': capabilities } });
const ANSWERS = declaring({ elicitation: {} });
const POLLS = declaring({ extensions: { 'io.modelcontextprotocol/tasks': {} } });

const EVERYTHING = fileURLToPath(
  new URL('../../node_modules/@modelcontextprotocol/server-everything/dist/index.js', import.meta.url),
);
const numbers = { type: 'object', properties: { duration: { type: 'number' }, steps: { type: 'number' } } };
const prompt = { type: 'object', properties: { prompt: { type: 'string' } }, required: ['prompt'] };
const REFERENCE_TOOLS = Object.entries({
  ask: { call: { tool: 'trigger-elicitation-request' }, elicitation: true },
  sample: { call: { tool: 'trigger-sampling-request' }, sampling: true, input: prompt },
  long: { call: { tool: 'trigger-long-running-operation' }, input: numbers },
}).map(([name, fields]) => ({
  kind: 'Capability',
  name: `everything.${name}`,
  backend: 'everything',
  description: `The ${name} of a test.`,
  risk: 'R1',
  ...fields,
}));

let upstreams: Awaited<ReturnType<typeof startUpstreams>>;
let balancer: Awaited<ReturnType<typeof startBalancer>>;
let stack: Stack;

function documents(extra: string[] = []): object[] {
  const capabilities = ERAS.flatMap((backend) =>
    Object.entries({
      report: { call: { tool: 'report' } },
      wait: { call: { tool: 'wait' } },
      ask: { call: { tool: 'ask' }, elicitation: true },
      sample: { call: { tool: 'sample' }, sampling: true },
      slow: { call: { tool: 'wait' }, risk: 'R2', unrestricted: 'a test' },
      quiet: { call: { tool: 'ask' } },
      write: { call: { tool: 'ask' }, elicitation: true, risk: 'R2', unrestricted: 'a test' },
      memo: { type: 'resource', uri: `${backend}://memo`, call: { uri: MEMO } },
    }).map(([name, fields]) => ({
      kind: 'Capability',
      name: `${backend}.${name}`,
      backend,
      description: `The ${name} of a test.`,
      risk: 'R1',
      ...fields,
    })),
  );
  const pay = { name: 'pay', backend: 'modern', description: 'Pays.', risk: 'R3', call: { tool: 'report' } };
  return [
    ...ERAS.map((name) => ({
      kind: 'Backend',
      name,
      domain: 'test',
      owner: 'test',
      type: 'mcp',
      url: upstreams[name].url,
    })),
    { kind: 'Backend', name: 'everything', domain: 'test', owner: 'test', type: 'mcp', process: 'everything' },
    ...capabilities,
    ...REFERENCE_TOOLS,
    { kind: 'Capability', ...pay },
    {
      kind: 'Policy',
      name: 'pay',
      capabilities: ['pay'],
      rules: [{ approval: 'true', by: ['leads'] }],
      tests: [{ client: 'host', args: {}, expect: 'approval_required' }],
    },
    {
      kind: 'Entitlement',
      name: 'all',
      capabilities: [...capabilities.map(({ name }) => name), 'pay', 'everything.*'],
    },
    { kind: 'Entitlement', name: 'few', capabilities: ['legacy.report', ...extra] },
    ...['host', 'other', 'doomed'].map((name) => ({ kind: 'Client', name, entitlements: ['all'] })),
    { kind: 'Client', name: 'narrow', entitlements: ['few'] },
  ];
}

const records = async (decision: string) => (await stack.cli('audit', 'query', '--json', '--decision', decision)).json;
const revoke = (name: string) => stack.api(RevocationService).revoke({ kind: 'client', name });

beforeAll(async () => {
  upstreams = await startUpstreams();
  stack = await startStack({
    documents: documents(),
    replicas: { gateway: 2 },
    config: {
      gateway: { taskAfter: '100ms', streams: 40 },
      processes: { everything: { command: process.execPath, args: [EVERYTHING] } },
    },
  });
  balancer = await startBalancer(stack.running.gateways);
}, 180_000);

afterAll(async () => {
  balancer?.stop();
  await stack?.stop();
  await upstreams.stop();
});

describe.each(ERAS)('an official %s client, on alternating gateways', (front) => {
  let host: Awaited<ReturnType<typeof connectHost>>;

  beforeAll(async () => {
    host = await connectHost(front, balancer.url, await stack.token('host'));
    if (front === 'legacy') await eventually(() => balancer.streams.opened > 0);
  });
  afterAll(() => host.client.close());

  test('uses the reference server over stdio: a form, a sample and progress', async () => {
    expect(JSON.stringify(await host.call('everything_ask'))).toContain('Ann');
    expect(JSON.stringify(await host.call('everything_sample', {}, { arguments: { prompt: 'Hi' } }))).toContain(
      'Hello',
    );
    const progress: object[] = [];
    await host.call(
      'everything_long',
      { onprogress: (one: object) => progress.push(one) },
      { arguments: { duration: 0.2, steps: 2 } },
    );
    expect(progress[0]).toMatchObject({ progress: 1, total: 2 });
  });

  describe.each(ERAS)('with a %s server behind', (back) => {
    test('hears progress, and the log messages of the level that it chose', async () => {
      const before = host.heard('message').length;
      const progress: object[] = [];
      if (front === 'legacy') await host.client.setLoggingLevel('warning');
      const onprogress = (one: object) => progress.push(one);
      const result = await host.call(
        `${back}_report`,
        { onprogress },
        { _meta: { 'io.modelcontextprotocol/logLevel': 'warning' } },
      );
      expect(result.content).toEqual([{ type: 'text', text: 'done' }]);
      expect(progress).toMatchObject([{ progress: 1, total: 2 }]);
      await eventually(() => expect(host.heard('message').slice(before)).toEqual([{ level: 'error', data: 'error' }]));
    });

    test('is asked to fill in a form, and for a sample', async () => {
      expect((await host.call(`${back}_ask`)).content[0].text).toBe('Ann');
      expect((await host.call(`${back}_sample`)).content[0].text).toBe('Hello');
    });

    test('is asked nothing by a capability that has not opted in', async () => {
      const before = host.asked.length;
      expect((await host.call(`${back}_quiet`)).isError).toBe(true);
      expect(host.asked).toHaveLength(before);
    });

    test('cancels a call, and the server stops', async () => {
      const { begun, aborted } = upstreams.waits;
      const controller = new AbortController();
      const calling = host.call(`${back}_wait`, { signal: controller.signal }).catch(() => {});
      await eventually(() => upstreams.waits.begun > begun);
      controller.abort();
      await calling;
      await eventually(() => upstreams.waits.aborted > aborted, 20_000);
    });

    test('subscribes to a resource, and hears of its changes', async () => {
      const uri = `${back}://memo`;
      const listening =
        front === 'modern'
          ? await host.client.listen({ resourceSubscriptions: [uri] })
          : await host.client.subscribeResource({ uri });
      await upstreams.changeMemo();
      await eventually(() => expect(host.heard('resources/updated').map((params) => params.uri)).toContain(uri));
      await (front === 'modern' ? listening.close() : host.client.unsubscribeResource({ uri }));
      await eventually(() => upstreams.subscribed.size === 0);
    });
  });
});

describe('a call that asks', () => {
  const answer = (result: any) => ({
    requestState: result.requestState,
    inputResponses: { [Object.keys(result.inputRequests)[0]!]: { action: 'accept', content: { name: 'Bo' } } },
  });

  test('is one admission, sent once, and only its own caller can continue it', async () => {
    const name = 'legacy_write';
    const sent = upstreams.legacy.got('tools/call').length;
    const { result } = await stack.agent('host').request('tools/call', { name }, ANSWERS);
    const go = (client: string, params: object) =>
      stack.agent(client, { gateway: 1 }).request('tools/call', { name, ...answer(result), ...params }, ANSWERS);
    expect((await go('other', {})).error.code).toBe(-32602);
    expect((await go('host', { name: 'legacy_ask' })).error.code).toBe(-32602);
    const done = await go('host', {});
    expect(done.result.content[0].text).toBe('Bo');
    expect((await go('host', {})).error.code).toBe(-32602);
    expect(upstreams.legacy.got('tools/call')).toHaveLength(sent + 1);
    await eventually(async () =>
      expect(await records(done.decision.id)).toMatchObject([{ capability: 'legacy.write', outcome: 'allow' }]),
    );
  });

  test('is given up when its caller has left 32 newer ones unanswered', async () => {
    const agent = stack.agent('other');
    const begin = async () => (await agent.call('modern_ask', {}, ANSWERS)).result;
    const go = async (result: object) =>
      (await agent.request('tools/call', { name: 'modern_ask', ...answer(result) }, ANSWERS)).result;
    const [oldest, next] = [await begin(), await begin()];
    for (let count = 0; count < 31; count++) await begin();
    expect(await go(oldest)).toMatchObject({ isError: true });
    expect((await go(next)).content[0].text).toBe('Bo');
  });

  test('is continued through a gateway that has only just started', async () => {
    const { result } = await stack.agent('host').call('modern_ask', {}, ANSWERS);
    await stack.service('gateway.2').kill();
    const fresh = stack.agent('host', { gateway: 1 });
    const reply = await eventually(
      () => fresh.request('tools/call', { name: 'modern_ask', ...answer(result) }, ANSWERS),
      90_000,
    );
    expect(reply.result.content[0].text).toBe('Bo');
  });

  test('names what the client lacks', async () => {
    const { status, error } = await stack.agent('host').call('modern_ask');
    expect([status, error.code, error.data.requiredCapabilities]).toEqual([400, -32021, { elicitation: {} }]);
  });

  test('cannot be continued once its capability is revoked', async () => {
    const { result } = await stack.agent('host').request('tools/call', { name: 'modern_write' }, ANSWERS);
    const sent = upstreams.modern.got('tools/call').length;
    await stack.api(RevocationService).revoke({ kind: 'capability', name: 'modern.write' });
    const { error } = await stack
      .agent('host')
      .request('tools/call', { name: 'modern_write', ...answer(result) }, ANSWERS);
    expect(error.code).toBe(-32602);
    expect(upstreams.modern.got('tools/call')).toHaveLength(sent);
  });
});

test('a write that is cancelled runs on, and the same call again gets its result', async () => {
  const host = await connectHost('legacy', balancer.url, await stack.token('host'));
  const { begun, aborted } = upstreams.waits;
  const cancel = (requestId: number) =>
    host.client.notification({ method: 'notifications/cancelled', params: { requestId } });
  // The client's first request after `initialize` has the id 1. It gets no answer, and ends when the client closes.
  const first = host.call('legacy_slow').catch(() => 'unanswered');
  await eventually(() => upstreams.waits.begun > begun);
  await cancel(1);
  for (const release of upstreams.waits.release) release();
  expect(await host.call('legacy_slow')).toMatchObject({
    content: [{ text: 'released' }],
    _meta: { 'mcpbus/decision': { replayed: true } },
  });
  expect(upstreams.waits).toMatchObject({ begun: begun + 1, aborted });
  await host.client.close();
  expect(await first).toBe('unanswered');
});

describe('tasks', () => {
  const poll = (taskId: string, client = 'host', method = 'tasks/get') =>
    stack.agent(client, { gateway: 1 }).request(method, { taskId }, POLLS);
  const ends = (taskId: string, task: object) =>
    eventually(async () => expect((await poll(taskId)).result).toMatchObject(task));

  test("a long call is a task, on any replica, and nobody else's", async () => {
    const { begun } = upstreams.waits;
    const { result } = await stack.agent('host').call('modern_wait', {}, POLLS);
    expect(result).toMatchObject({ resultType: 'task', status: 'working' });
    expect((await poll(result.taskId, 'other')).error.code).toBe(-32602);
    await eventually(() => upstreams.waits.begun > begun);
    for (const release of upstreams.waits.release) release();
    await ends(result.taskId, { status: 'completed', result: { content: [{ text: 'released' }] } });
  });

  test('a task is cancelled', async () => {
    const { result } = await stack.agent('host').call('legacy_wait', {}, POLLS);
    await poll(result.taskId, 'host', 'tasks/cancel');
    await ends(result.taskId, { status: 'cancelled' });
  });

  test('a call that waits for an approver is a task, and runs once', async () => {
    const sent = upstreams.modern.got('tools/call').length;
    const { result, decision } = await stack.agent('host').call('pay', {}, POLLS);
    expect([result.resultType, decision.outcome]).toEqual(['task', 'approval_required']);
    expect((await poll(result.taskId)).result.status).toBe('working');
    expect((await poll(result.taskId, 'other')).error.code).toBe(-32602);
    expect(
      (await stack.cli('approvals', 'approve', decision.approvalId, '--as', 'lee', '--group', 'leads')).status,
    ).toBe(0);
    const done = { status: 'completed', result: { content: [{ text: 'done' }] } };
    await ends(result.taskId, done);
    await ends(result.taskId, done);
    expect(upstreams.modern.got('tools/call')).toHaveLength(sent + 1);
  });
});

describe('streams', () => {
  const ALL = { toolsListChanged: true, resourcesListChanged: true };
  const listen = async (client: string, filter: object = ALL, options = {}) =>
    listenTo(balancer.url, await stack.token(client, options), filter);

  test('only a caller whose view changed is told, and only of the list that did', async () => {
    const opened = balancer.streams.opened;
    const legacy = await connectHost('legacy', balancer.url, await stack.token('narrow'));
    const [narrow, other] = await Promise.all([listen('narrow'), listen('other')]);
    await eventually(() => balancer.streams.opened > opened);
    await stack.edit(documents(['legacy.wait']));
    await eventually(() => narrow.methods().length > 1 && legacy.heard('tools/list_changed').length > 0);
    await stack.edit(documents(['legacy.wait', 'legacy.memo']));
    await eventually(() => narrow.methods().length > 2);
    expect(narrow.methods()).toEqual(['subscriptions/acknowledged', 'tools/list_changed', 'resources/list_changed']);
    expect(other.methods()).toEqual(['subscriptions/acknowledged']);
    for (const stream of [narrow, other]) stream.close();
    await legacy.client.close();
  });

  test('a resource outside the view is not subscribed to', async () => {
    const stream = await listen('narrow', { resourceSubscriptions: ['modern://memo', 'no://such'] });
    await eventually(() => expect(stream.messages()[0].params.notifications).toEqual({ resourceSubscriptions: [] }));
    stream.close();
    const { error } = await stack
      .agent('narrow', { era: 'legacy' })
      .request('resources/subscribe', { uri: 'modern://memo' });
    expect(error.code).toBe(-32602);
  });

  test('one client gets a quarter of the streams', async () => {
    const token = await stack.token('other');
    const streams = await Promise.all(Array.from({ length: 11 }, () => listenTo(stack.mcpUrl, token, ALL)));
    expect(streams.map(({ status }) => status)).toContain(429);
    const another = await listenTo(stack.mcpUrl, await stack.token('host'), ALL);
    expect(another.status).toBe(200);
    for (const stream of [another, ...streams]) stream.close();
  });

  test('a stream ends when its client is revoked, and is not opened again', async () => {
    const [doomed, other] = await Promise.all([listen('doomed'), listen('host')]);
    await revoke('doomed');
    await eventually(() => doomed.hasEnded());
    expect(other.hasEnded()).toBe(false);
    expect((await listen('doomed')).status).toBe(403);
    other.close();
  });

  test('a stream ends when its token expires', async () => {
    const stream = await listen('host', ALL, { expiresInSeconds: 3 });
    expect(stream.status).toBe(200);
    await eventually(() => stream.hasEnded());
  });

  test('a subscription outlasts a restart of the fabric', async () => {
    const stream = await listen('host', { resourceSubscriptions: ['modern://memo'] });
    await eventually(() => stream.methods().length === 1);
    await stack.service('fabric-test').kill();
    await eventually(() => stream.methods().length === 2, 90_000);
    await upstreams.changeMemo();
    await eventually(() => stream.methods().length === 3);
    stream.close();
  });
});
