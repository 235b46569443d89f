import type { Stack } from '../../test/support/stack.ts';
import { STDIO_ECHO } from '../harness/backends.ts';
import type { Bench, Target } from '../harness/bench.ts';
import { echoDocuments, entitle, PAYMENTS, startBus, throughBus } from '../harness/bus.ts';
import { toolCall } from '../harness/mcp.ts';
import { direct, startMcpProxy, startRelay } from '../harness/peers.ts';
import type { Processes } from '../harness/usage.ts';

const [MODERN, LEGACY] = [toolCall('echo'), toolCall('echo', {}, 'legacy')];

/**
 * Small reads and writes, beside a direct call, a bare relay and `mcp-proxy`.
 * `mcp-proxy` reaches its backend over stdio and the relay over HTTP, so the bus is measured both ways.
 */
export default async function calls(bench: Bench): Promise<void> {
  const backend = await bench.serve('echo');
  const [overHttp, read] = echoDocuments(backend.url) as [object, object];
  const overStdio = { ...overHttp, url: undefined, process: 'echo' };
  const others = [read, ...PAYMENTS, ...entitle('bench.echo', 'bench.pay')];
  const http = await startBus(bench, { documents: [overHttp, ...others] });
  const stdio = await startBus(bench, {
    documents: [overStdio, ...others],
    config: { processes: { echo: STDIO_ECHO } },
  });
  const [relay, proxy] = [await startRelay(bench, backend), await startMcpProxy(bench)];

  const baseline = await proxy('mcp-proxy', LEGACY);
  const sameBackend = await targetsOf('stdio', stdio);
  const targets = [
    await direct(backend)('direct', MODERN),
    await relay('bare relay', MODERN),
    baseline,
    await proxy('mcp-proxy, 2026-07-28', MODERN),
    ...sameBackend,
    ...(await targetsOf('HTTP', http, { backend: [backend.pid] })),
  ];
  await bench.compare('Calls', targets, { baseline });
  await bench.compare('Calls', [baseline, ...sameBackend], { connections: 1 });
}

function targetsOf(way: string, stack: Stack, backend?: Processes): Promise<Target[]> {
  return Promise.all([
    throughBus(`mcpbus read, 2025-11-25, ${way}`, stack, LEGACY, backend),
    throughBus(`mcpbus read, 2026-07-28, ${way}`, stack, MODERN, backend),
    throughBus(`mcpbus write, ${way}`, stack, toolCall('pay', { amount: 12.5 }), backend),
  ]);
}
