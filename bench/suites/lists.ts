import type { Era } from '../../test/support/agent.ts';
import type { Bench } from '../harness/bench.ts';
import { echoDocuments, entitle, startBus, throughBus } from '../harness/bus.ts';
import type { McpCall } from '../harness/mcp.ts';
import { startMcpProxy } from '../harness/peers.ts';

const TOOLS = 1000;

/** A list of 1,000 tools, beside `mcp-proxy`'s. */
export default async function lists(bench: Bench): Promise<void> {
  const env = { TOOLS: String(TOOLS) };
  const backend = await bench.serve('echo', env);
  const stack = await startBus(bench, { documents: [...echoDocuments(backend.url, TOOLS), ...entitle('bench.*')] });
  const proxy = await startMcpProxy(bench, env);
  await bench.compare('Lists of 1,000 tools', [
    await proxy('mcp-proxy', list('legacy')),
    await throughBus('mcpbus, 2025-11-25', stack, list('legacy')),
    await throughBus('mcpbus, 2026-07-28', stack, list('modern')),
  ]);
}

/** Parsing each answer would make the load generator the bottleneck, so one that repeats a parsed one is only compared. */
function list(era: Era): McpCall {
  let known: string | undefined;
  const verify = (body: string, id: number): boolean => {
    const [start, end] = [body.indexOf('"tools":['), body.lastIndexOf(']') + 1];
    const tools = body.slice(start + '"tools":'.length, end);
    if (tools !== known && (JSON.parse(tools) as unknown[]).length === TOOLS) known = tools;
    return (
      tools === known && (JSON.parse(`${body.slice(0, start)}"tools":[]${body.slice(end)}`) as { id: number }).id === id
    );
  };
  return { era, method: 'tools/list', params: {}, verify };
}
