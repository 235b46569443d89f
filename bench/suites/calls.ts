import type { Bench } from '../harness/bench.ts';
import { echoDocuments, entitle, PAYMENTS, startBus, throughBus } from '../harness/bus.ts';
import { toolCall } from '../harness/mcp.ts';
import { direct, startMcpProxy, startRelay } from '../harness/peers.ts';

/** Small reads and writes, beside a direct call, a bare relay and `mcp-proxy`. */
export default async function calls(bench: Bench): Promise<void> {
  const backend = await bench.serve('echo');
  const stack = await startBus(bench, {
    documents: [...echoDocuments(backend.url), ...PAYMENTS, ...entitle('bench.echo', 'bench.pay')],
  });
  const [relay, proxy] = [await startRelay(bench, backend), await startMcpProxy(bench)];
  const behind = { backend: [backend.pid] };
  const [modern, legacy] = [toolCall('echo'), toolCall('echo', {}, 'legacy')];

  const baseline = await proxy('mcp-proxy', legacy);
  const targets = [
    await direct(backend)('direct', modern),
    await relay('bare relay', modern),
    baseline,
    await proxy('mcp-proxy, 2026-07-28', modern),
    await throughBus('mcpbus read, 2025-11-25', stack, legacy, behind),
    await throughBus('mcpbus read, 2026-07-28', stack, modern, behind),
    await throughBus('mcpbus write', stack, toolCall('pay', { amount: 12.5 }), behind),
  ];
  await bench.compare('Calls', targets, { baseline });
  await bench.compare('Calls', targets, { baseline, connections: 1 });
}
