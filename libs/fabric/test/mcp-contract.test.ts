import { startMockBackend } from '../../../test/support/mock-backend.ts';
import { describeAdapterContract } from './support/contract.ts';

// The SDKs' servers read numbers as doubles, so this server echoes the text of the arguments itself.
describeAdapterContract('mcp', async () => {
  let hung = 0;
  const server = await startMockBackend(({ body, headers }, response) => {
    const { id, method, params } = JSON.parse(body);
    const answer = (result: string) => void response.end(`{"jsonrpc":"2.0","id":${id},"result":${result}}`);
    if (method === 'server/discover') return answer('{"supportedVersions":["2026-07-28"],"capabilities":{}}');
    if (method === 'tools/list') return answer('{"tools":[]}');
    if (params.name === 'hang') return void (hung += 1);
    if (params.name === 'large')
      return answer(JSON.stringify({ content: [{ type: 'text', text: 'x'.repeat(300_000) }] }));
    if (params.name === 'echo') return answer(`{"structuredContent":${/"arguments":(.*),"_meta"/.exec(body)![1]}}`);
    return { jsonrpc: '2.0', id, error: { code: -32603, message: `${headers.host} refused ${headers.authorization}` } };
  });
  const call = (tool: string) => ({ call: { tool } });
  return {
    port: Number(new URL(server.url).port),
    backend: (port) => ({
      type: 'mcp',
      url: `http://127.0.0.1:${port}/mcp`,
      auth: { type: 'bearer', secret: 'token' },
    }),
    secrets: { token: 's3cret-of-the-backend' },
    capabilities: { echo: call('echo'), fail: call('fail'), hang: call('hang'), large: call('large') },
    hung: () => hung,
    stop: () => server.stop(),
  };
});
