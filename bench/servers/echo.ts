// An MCP server of both eras that costs next to nothing: over HTTP, or over stdio with --stdio.
// It has TOOLS tools (echo, echo_1, …), each of which answers with its `message` and `padding` more bytes.
import { createInterface } from 'node:readline';
import { echoTools } from './echo-tools.ts';
import { listen } from './listen.ts';

interface Request {
  id?: number | string;
  method: string;
  params?: { protocolVersion?: string; arguments?: { message: string; padding?: number }; _meta?: object };
}

const tools = echoTools(Number(process.env.TOOLS ?? 1));
const capabilities = { tools: {} };
const cacheHints = { ttlMs: 60_000, cacheScope: 'public' };

function resultOf({ method, params = {} }: Request): object | undefined {
  if (method === 'tools/call') {
    return {
      content: [{ type: 'text', text: `${params.arguments?.message}${'x'.repeat(params.arguments?.padding ?? 0)}` }],
    };
  }
  if (method === 'tools/list') return { tools, ...cacheHints };
  if (method === 'server/discover') return { supportedVersions: ['2026-07-28'], capabilities, ...cacheHints };
  if (method === 'initialize')
    return { protocolVersion: params.protocolVersion, capabilities, serverInfo: { name: 'echo', version: '1' } };
  return method === 'ping' ? {} : undefined;
}

function answer(text: string): string | undefined {
  const request = JSON.parse(text) as Request;
  if (request.id === undefined) return undefined;
  const result = resultOf(request);
  const isModern = request.params?._meta && 'io.modelcontextprotocol/protocolVersion' in request.params._meta;
  const ending = result
    ? { result: isModern ? { resultType: 'complete', ...result } : result }
    : { error: { code: -32601, message: 'Method not found' } };
  return JSON.stringify({ jsonrpc: '2.0', id: request.id, ...ending });
}

if (process.argv.includes('--stdio')) {
  createInterface({ input: process.stdin }).on('line', (line) => {
    const reply = answer(line);
    if (reply) process.stdout.write(`${reply}\n`);
  });
} else {
  listen('/mcp', (body, request, response) => {
    const reply = request.method === 'POST' ? answer(body.toString()) : undefined;
    if (!reply) response.writeHead(request.method === 'POST' ? 202 : 405).end();
    else
      response
        .writeHead(200, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(reply) })
        .end(reply);
  });
}
