import { McpServer as LegacyServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import {
  ElicitResultSchema,
  SubscribeRequestSchema,
  UnsubscribeRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { inputRequired, McpServer as ModernServer } from '@modelcontextprotocol/server';
import { startLegacyUpstream, startModernUpstream } from '../../libs/fabric/test/support/mcp-servers.ts';

export const MEMO = 'up://memo';
const FORM = {
  message: 'Who?',
  requestedSchema: { type: 'object', properties: { name: { type: 'string' } } },
} as const;
const SAMPLE = { messages: [{ role: 'user', content: { type: 'text', text: 'Hi' } }], maxTokens: 9 } as any;
const says = (text: unknown) => ({ content: [{ type: 'text' as const, text: String(text) }] });

/** The same small server in each era, on the official SDKs. */
export async function startUpstreams() {
  const waits = { begun: 0, aborted: 0, release: new Set<() => void>() };
  const wait = (signal: AbortSignal) =>
    new Promise<ReturnType<typeof says>>((resolve) => {
      waits.begun++;
      waits.release.add(() => resolve(says('released')));
      signal.addEventListener('abort', () => waits.aborted++);
    });
  const report = async (notify: (notice: any) => Promise<void>, progressToken: unknown) => {
    if (progressToken !== undefined)
      await notify({ method: 'notifications/progress', params: { progressToken, progress: 1, total: 2 } });
    for (const level of ['debug', 'error'])
      await notify({ method: 'notifications/message', params: { level, data: level } });
    return says('done');
  };
  const memo = () => ({ contents: [{ uri: MEMO, text: 'hello' }] });
  const capabilities = { logging: {}, resources: { subscribe: true } };

  const subscribed = new Set<LegacyServer>();
  const legacy = await startLegacyUpstream(() => {
    const server = new LegacyServer({ name: 'old', version: '1' }, { capabilities });
    server.registerTool('report', {}, (extra) => report(extra.sendNotification, extra._meta?.progressToken));
    server.registerTool('wait', {}, ({ signal }) => wait(signal));
    server.registerTool('ask', {}, async ({ sendRequest }) => {
      const { content } = await sendRequest({ method: 'elicitation/create', params: FORM }, ElicitResultSchema);
      return says(content?.name);
    });
    // This one comes down the GET stream, where nothing says which call it belongs to.
    server.registerTool('sample', {}, async () =>
      says(((await server.server.createMessage(SAMPLE)).content as any).text),
    );
    server.registerResource('memo', MEMO, {}, memo);
    server.server.setRequestHandler(SubscribeRequestSchema, () => (subscribed.add(server), {}));
    server.server.setRequestHandler(UnsubscribeRequestSchema, () => (subscribed.delete(server), {}));
    return server;
  });

  const modern = await startModernUpstream(() => {
    const server = new ModernServer({ name: 'new', version: '1' }, { capabilities });
    const asking = (question: object, read: (answer: any) => unknown) => (context: any) => {
      const answer = context.mcpReq.inputResponses?.one;
      return answer ? says(read(answer)) : inputRequired({ inputRequests: { one: question as any } });
    };
    server.registerTool('report', {}, ({ mcpReq }: any) => report(mcpReq.notify, mcpReq._meta?.progressToken));
    server.registerTool('wait', {}, ({ mcpReq }: any) => wait(mcpReq.signal));
    server.registerTool(
      'ask',
      {},
      asking({ method: 'elicitation/create', params: FORM }, ({ content }) => content.name),
    );
    server.registerTool(
      'sample',
      {},
      asking({ method: 'sampling/createMessage', params: SAMPLE }, ({ content }) => content.text),
    );
    server.registerResource('memo', MEMO, {}, memo);
    return server;
  });

  return {
    legacy,
    modern,
    waits,
    subscribed,
    async changeMemo() {
      modern.handler.notify.resourceUpdated(MEMO);
      await Promise.all([...subscribed].map((server) => server.server.sendResourceUpdated({ uri: MEMO })));
    },
    stop: () => Promise.all([legacy.stop(), modern.stop()]),
  };
}
