import * as fc from 'fast-check';
import { type MockBackend, startMockBackend } from './support/mock-backend.ts';
import { type Stack, startStack } from './support/stack.ts';

const SEEDED = { seed: 10, numRuns: 500 };
const META = 'io.modelcontextprotocol/';

const documents = (url: string) => `
- { kind: Backend, name: shop, domain: sales, owner: sales, type: rest, url: "${url}" }
- kind: Capability
  name: find
  backend: shop
  description: Finds.
  risk: R1
  input: { type: object, properties: { id: { type: string, x-mcp-header: Id }, more: {} } }
  call: { method: GET, path: "/held/find/{id}" }
- { kind: Capability, name: note, backend: shop, description: Notes., risk: R2, unrestricted: harmless, input: { type: object, additionalProperties: true }, call: { method: POST, path: /held/note } }
- { kind: Capability, name: page, type: resource, uri: "shop://pages/{+id}", backend: shop, description: A page., risk: R1, call: { method: GET, path: "/held/page/{id}" } }
- { kind: Capability, name: greet, type: prompt, backend: shop, description: Greets., risk: R1, call: { method: GET, path: /held/greet } }
- { kind: Capability, name: secret, backend: shop, description: Tells., risk: R1, call: { method: GET, path: /secret } }
- { kind: Entitlement, name: some, capabilities: [find, note, page, greet] }
- { kind: Client, name: agent, entitlements: [some] }
`;

let stack: Stack;
let backend: MockBackend;

beforeAll(async () => {
  backend = await startMockBackend(() => ({ done: true }));
  stack = await startStack({ documents: documents(backend.url) });
}, 120_000);
afterAll(() => Promise.all([stack?.stop(), backend.stop()]));

const awkward = fc.constantFrom(
  '',
  '__proto__',
  'constructor',
  '\0',
  '\ud800',
  '../secret',
  '%',
  '"}',
  'secret',
  JSON.rawJSON('1e999'),
);
const anything = fc.oneof(
  awkward,
  fc.jsonValue({ maxDepth: 2 }),
  fc.dictionary(
    awkward.filter((key) => typeof key === 'string'),
    awkward,
    { maxKeys: 2 },
  ),
);
/** Mostly what belongs there, so that requests get far before something is wrong with them. */
const mostly = (...usual: unknown[]) => fc.oneof({ weight: 8, arbitrary: fc.constantFrom(...usual) }, anything);
const sometimes = (...usual: unknown[]) =>
  fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, fc.constantFrom(...usual), anything);

const METHODS =
  `tools/call tools/call tools/call tools/list resources/read resources/subscribe resources/unsubscribe prompts/get
  completion/complete initialize server/discover logging/setLevel tasks/get tasks/update notifications/cancelled`.split(
    /\s+/,
  );

const message = (envelope: object) =>
  fc.record({
    jsonrpc: fc.constant('2.0'),
    id: mostly(1, 'one', JSON.rawJSON('12345678901234567890')),
    method: mostly(...METHODS),
    params: fc.record({
      name: mostly('find', 'note', 'greet', 'secret', 'bus_resume', 'bus_call'),
      uri: mostly('shop://pages/a/b', 'shop://pages/..%2Fsecret', 'shop://pages/%00'),
      arguments: fc.oneof(mostly({}, { id: 'a' }), fc.record({ id: anything, more: anything })),
      ref: mostly({ type: 'ref/prompt', name: 'greet' }, { type: 'ref/resource', uri: 'shop://pages/{+id}' }),
      argument: mostly({ name: 'id', value: '' }, { name: '__proto__', value: 'a' }),
      taskId: mostly('approval.x.99999999999999'),
      level: mostly('info'),
      cursor: sometimes('AAAA'),
      requestState: sometimes(`${'a'.repeat(36)}.1`),
      inputResponses: sometimes({ a: {} }),
      _meta: fc.record({
        ...envelope,
        progressToken: sometimes(1),
        'mcpbus/idempotencyKey': sometimes('key'),
        'mcpbus/correlationId': sometimes('run'),
        'mcpbus/journey': sometimes({ startedBy: 'ann' }),
      }),
    }),
  });

const ENVELOPES = {
  legacy: {},
  modern: {
    [`${META}protocolVersion`]: mostly('2026-07-28'),
    [`${META}clientCapabilities`]: mostly({}, { extensions: { [`${META}tasks`]: {} } }),
  },
};

const mirror = (value: unknown) =>
  typeof value === 'string' ? `=?base64?${Buffer.from(value).toString('base64')}?=` : undefined;

test.each(['modern', 'legacy'] as const)(
  'any %s message gets a well-formed answer, and reaches nothing unheld',
  async (era) => {
    const agent = stack.agent('agent', { era });
    const outcomes = new Set();
    const cut = fc.oneof({ weight: 15, arbitrary: fc.constant(undefined) }, fc.nat(200));
    const property = fc.asyncProperty(message(ENVELOPES[era]), cut, async (request: any, length) => {
      const { method, params } = request;
      const named =
        params[/^resources/.test(JSON.stringify(method).slice(1)) ? 'uri' : method === 'tasks/get' ? 'taskId' : 'name'];
      const headers = {
        'mcp-method': METHODS.includes(method) ? method : undefined,
        'mcp-name': mirror(named),
        'mcp-param-id': mirror(params.arguments?.id),
      };
      const { status, body, outcome } = await agent.post(JSON.stringify(request).slice(0, length), { headers });
      expect(status).toBeLessThan(500);
      if (status === 202) return;
      expect(Object.keys(body)).toEqual(['jsonrpc', 'id', body.error ? 'error' : 'result']);
      expect(['unavailable', 'unknown']).not.toContain(outcome ?? body.error?.data?.outcome);
      outcomes.add(outcome ?? body.error?.code);
    });
    await fc.assert(property, SEEDED);

    expect([...outcomes]).toEqual(expect.arrayContaining(['allow', 'invalid', -32700, -32600, -32602]));
    const paths = backend.requests.map(
      ({ url }) => new URL(decodeURIComponent(url.split('?')[0]).replaceAll('%', ''), backend.url).pathname,
    );
    expect(paths.filter((path) => !path.startsWith('/held/'))).toEqual([]);
    expect(stack.logs()).not.toContain('"level":"error"');
  },
  120_000,
);
