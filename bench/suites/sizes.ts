import type { Bench } from '../harness/bench.ts';
import { echoDocuments, entitle, startBus, throughBus } from '../harness/bus.ts';
import { toolCall } from '../harness/mcp.ts';
import { startRelay } from '../harness/peers.ts';

const SIZES = [
  { label: '1 KiB', padding: 2 ** 10, connections: 32 },
  { label: '100 KiB', padding: 100 * 2 ** 10, connections: 32 },
  { label: '1 MiB', padding: 2 ** 20, connections: 4 },
  { label: '10 MiB', padding: 10 * 2 ** 20, connections: 4 },
];

/** Results of growing size, beside a bare relay. */
export default async function sizes(bench: Bench): Promise<void> {
  const backend = await bench.serve('echo');
  const stack = await startBus(bench, { documents: [...echoDocuments(backend.url), ...entitle('bench.echo')] });
  const relay = await startRelay(bench, backend);
  for (const { label, padding, connections } of SIZES) {
    const call = toolCall('echo', { padding });
    const targets = [
      await relay('bare relay', call),
      await throughBus('mcpbus', stack, call, { backend: [backend.pid] }),
    ];
    await bench.compare(`Results of ${label}`, targets, { connections });
  }
}
