import { request as send } from 'node:http';
import { text } from 'node:stream/consumers';

export type Era = 'modern' | 'legacy';

export interface RequestOptions {
  /** Added to `params._meta`. */
  meta?: Record<string, unknown>;
  /** Added to the usual headers, in lower case; `undefined` takes one away. */
  headers?: Record<string, string | undefined>;
  signal?: AbortSignal;
}

export interface Reply {
  status: number;
  headers: Record<string, any>;
  /** The body as it was sent, for digits that `JSON.parse` would lose. */
  text: string;
  /** The JSON-RPC response, also when it ended an event stream. */
  body: any;
  result: any;
  error: any;
  /** `_meta["mcpbus/decision"]`, and its outcome. */
  decision: any;
  outcome: string | undefined;
}

const VERSIONS = { modern: '2026-07-28', legacy: '2025-11-25' };

/** An MCP caller that sends exactly what it is told to, and shows exactly what came back. */
export class Agent {
  #lastId = 0;
  #session: Promise<string | undefined> | undefined;

  constructor(
    readonly url: string,
    readonly token: string | Promise<string> | undefined,
    readonly era: Era = 'modern',
  ) {}

  /** The wire names of the tools on every page. */
  async toolNames(options?: RequestOptions): Promise<string[]> {
    return (await this.listTools(options)).map(({ name }) => name);
  }

  async listTools(options?: RequestOptions, cursor?: string): Promise<any[]> {
    const { result, status, text } = await this.request('tools/list', { cursor }, options);
    if (!result) throw new Error(`tools/list was answered with ${status}: ${text}`);
    return [...result.tools, ...(result.nextCursor ? await this.listTools(options, result.nextCursor) : [])];
  }

  call(name: string, args: unknown = {}, options?: RequestOptions): Promise<Reply> {
    return this.request('tools/call', { name, arguments: args }, options);
  }

  async request(method: string, params: Record<string, any> = {}, options: RequestOptions = {}): Promise<Reply> {
    const modern = this.era === 'modern';
    const envelope = {
      'io.modelcontextprotocol/protocolVersion': VERSIONS.modern,
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const _meta = modern ? { ...envelope, ...options.meta } : options.meta;
    const headers = modern
      ? { 'mcp-method': method, 'mcp-name': params.name ?? params.uri ?? params.taskId }
      : { 'mcp-session-id': await (this.#session ??= this.#initialize()) };
    const message = { jsonrpc: '2.0', id: ++this.#lastId, method, params: { ...params, _meta } };
    return this.post(message, { ...options, headers: { ...headers, ...options.headers } });
  }

  /** Sends any body, with only the token, content and version headers. */
  async post(body: unknown, { headers, signal }: RequestOptions = {}): Promise<Reply> {
    const all = {
      authorization: this.token && `Bearer ${await this.token}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': VERSIONS[this.era],
      ...headers,
    };
    const given = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
    const response = await new Promise<any>((resolve, reject) => {
      const outgoing = send(this.url, { method: 'POST', headers: given, signal }, resolve).on('error', reject);
      outgoing.end(typeof body === 'string' ? body : JSON.stringify(body));
    });
    return replyOf(response.statusCode, response.headers, await text(response));
  }

  async #initialize(): Promise<string | undefined> {
    const params = { protocolVersion: VERSIONS.legacy, capabilities: {}, clientInfo: { name: 'test', version: '1' } };
    const { headers } = await this.post({ jsonrpc: '2.0', id: 0, method: 'initialize', params });
    const session = headers['mcp-session-id'];
    await this.post(
      { jsonrpc: '2.0', method: 'notifications/initialized' },
      { headers: { 'mcp-session-id': session } },
    );
    return session;
  }
}

function replyOf(status: number, headers: Reply['headers'], text: string): Reply {
  const type = headers['content-type'] ?? '';
  const json = type.includes('event-stream') ? text.match(/(?<=^data:).+/gm)?.at(-1) : type.includes('json') && text;
  const body = json ? JSON.parse(json) : undefined;
  const decision = body?.result?._meta?.['mcpbus/decision'];
  return {
    status,
    headers,
    text,
    body,
    result: body?.result,
    error: body?.error,
    decision,
    outcome: decision?.outcome,
  };
}
