import { listen } from '../../libs/fabric/test/support/mcp-servers.ts';
import { type Item, PROMPTS, RESOURCES, type Turn } from './fixture.ts';

const META = 'io.modelcontextprotocol/';
const TEMPLATE = 'test://template/{id}/data';

/** Serves the fixture in revision 2026-07-28. */
export function startUpstream(tools: Record<string, Item>) {
  const listed = (items: Record<string, Item>) =>
    Object.entries(items).map(([name, { input = { type: 'object' } }]) => ({ name, inputSchema: input }));
  const methods: Record<string, (params: any, turn: Turn) => object | Promise<object>> = {
    'server/discover': () => ({
      supportedVersions: ['2026-07-28'],
      capabilities: { tools: {}, prompts: {}, resources: {} },
    }),
    'tools/list': () => ({ tools: listed(tools) }),
    'prompts/list': () => ({ prompts: listed(PROMPTS) }),
    'resources/list': () => ({ resources: Object.keys(RESOURCES).map((uri) => ({ uri, name: uri })) }),
    'resources/templates/list': () => ({ resourceTemplates: [{ uriTemplate: TEMPLATE, name: 'data' }] }),
    'tools/call': ({ name }, turn) => tools[name]!.run(turn),
    'prompts/get': ({ name }, turn) => PROMPTS[name]!.run(turn),
    'resources/read': ({ uri }) => ({ contents: [{ uri, ...(RESOURCES[uri] ?? RESOURCES[TEMPLATE])!(uri) }] }),
    'completion/complete': () => ({ completion: { values: ['paris', 'park'] } }),
  };
  return listen(async (_, response, { id, method, params }) => {
    const send = (message: object) => response.write(`data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`);
    const { arguments: args, inputResponses: responses = {}, requestState: state, _meta } = params;
    const notify = (method: string, more: object) =>
      send({ method, params: { ...more, progressToken: _meta.progressToken } });
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const result = await methods[method]!(params, {
      args,
      responses,
      state,
      capabilities: _meta[`${META}clientCapabilities`],
      notify,
    });
    send({ id, result: { resultType: 'complete', ...result } });
    response.end();
  });
}

/** The documents that publish the fixture under its own names. `edition` changes every description. */
export function documentsFor(url: string, tools: Record<string, Item>, edition: number): object[] {
  const capability = (name: string, fields: object) => ({
    kind: 'Capability',
    name: `fixture.${name}`,
    backend: 'fixture',
    description: `Part of the conformance fixture, edition ${edition}.`,
    risk: 'R1',
    ...fields,
  });
  const of = (type: string, items: Record<string, Item>) =>
    Object.entries(items).map(([name, { input, asks = false }]) =>
      capability(name, { type, alias: name, input, elicitation: asks, sampling: asks, call: { [type]: name } }),
    );
  const id = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] };
  return [
    { kind: 'Backend', name: 'fixture', domain: 'test', owner: 'test@example.com', type: 'mcp', url },
    ...of('tool', tools),
    ...of('prompt', PROMPTS),
    ...Object.keys(RESOURCES).map((uri, index) =>
      capability(`resource${index}`, { type: 'resource', uri, input: uri === TEMPLATE ? id : undefined }),
    ),
    { kind: 'Entitlement', name: 'fixture', capabilities: ['fixture.*'] },
    { kind: 'Client', name: 'suite', entitlements: ['fixture'] },
  ];
}
