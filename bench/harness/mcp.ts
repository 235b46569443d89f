import type { Era } from '../../test/support/agent.ts';
import type { Workload } from './load.ts';

/** A request, whatever it is sent to. `{nonce}` in its parameters stands for the text that must come back. */
export interface McpCall {
  readonly era: Era;
  readonly method: string;
  readonly params: { readonly name?: string; readonly arguments?: object };
  readonly verify?: Workload['verify'];
}

const VERSIONS = { modern: '2026-07-28', legacy: '2025-11-25' };
const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': VERSIONS.modern,
  'io.modelcontextprotocol/clientCapabilities': {},
};
const CONNECTIONS = 32;

export function toolCall(name: string, args: object = {}, era: Era = 'modern'): McpCall {
  return { era, method: 'tools/call', params: { name, arguments: { message: '{nonce}', ...args } } };
}

/** Sends `call` as a host of its era would: with the mirrored headers, or in a session for each connection. */
export async function mcpWorkload(
  url: string,
  call: McpCall,
  credentials: Record<string, string> = {},
): Promise<Workload> {
  const { era, method, params, verify } = call;
  const own: Record<string, string> = { ...credentials, 'mcp-protocol-version': VERSIONS[era] };
  if (era === 'modern') Object.assign(own, { 'mcp-method': method }, params.name && { 'mcp-name': params.name });
  const sessions =
    era === 'legacy' ? await Promise.all(Array.from({ length: CONNECTIONS }, () => openSession(url, own))) : [];
  const parts = JSON.stringify(era === 'modern' ? { ...params, _meta: ENVELOPE } : params).split('{nonce}');
  return {
    url,
    headers: (connection) => ({ ...own, ...sessions[connection % CONNECTIONS] }),
    body: (id, nonce) => `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":${parts.join(nonce)}}`,
    verify,
  };
}

async function openSession(url: string, own: Record<string, string>): Promise<Record<string, string>> {
  const post = async (message: object, session = {}): Promise<string | null> => {
    const headers = {
      ...own,
      ...session,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    };
    const response = await fetch(url, {
      method: 'POST',
      headers,
      body: JSON.stringify({ jsonrpc: '2.0', ...message }),
    });
    await response.arrayBuffer();
    return response.headers.get('mcp-session-id');
  };
  const params = { protocolVersion: VERSIONS.legacy, capabilities: {}, clientInfo: { name: 'bench', version: '1' } };
  const id = await post({ id: 0, method: 'initialize', params });
  const session: Record<string, string> = id ? { 'mcp-session-id': id } : {};
  await post({ method: 'notifications/initialized' }, session);
  return session;
}
