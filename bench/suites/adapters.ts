import {
  documentsOf,
  startGrpcBackend,
  startHttpBackends,
  startSqlBackend,
  startStdioBackend,
  STDIO_ECHO,
  type EchoBackend,
} from '../harness/backends.ts';
import { serverScript, type Bench } from '../harness/bench.ts';
import { entitle, startBus, throughBus } from '../harness/bus.ts';
import { toolCall } from '../harness/mcp.ts';

const CONNECTIONS = 32;

/** One small read through each adapter, beside the same call made with the protocol's own client. */
export default async function adapters(bench: Bench): Promise<void> {
  const { rest, soap, handler } = await startHttpBackends(bench);
  const sql = await startSqlBackend(bench);
  const backends = [rest, soap, sql, await startGrpcBackend(bench), startStdioBackend(bench), handler];
  const stack = await startBus(bench, {
    documents: [...backends.flatMap((backend) => documentsOf(backend)), ...entitle('bench.*')],
    config: { processes: { echo: STDIO_ECHO }, dev: { fabrics: { bench: serverScript('handlers') } } },
    secrets: { bench: { sql: sql.password } },
  });

  const targets = await Promise.all(backends.map(({ name }) => throughBus(name, stack, toolCall(name))));
  const rounds = await bench.compare('Adapters', targets, { connections: CONNECTIONS });
  const rows: string[][] = [];
  for (const [at, backend] of backends.entries()) {
    await callDirectly(backend, bench.pace.warmUp / 5);
    const [direct, bus] = [await callDirectly(backend, bench.pace.seconds), rounds.get(targets[at]!)!];
    const rates = [direct.perSecond, bus.perSecond].map((rate) => rate.toFixed(0));
    rows.push([
      backend.name,
      ...rates,
      (bus.perSecond / direct.perSecond).toFixed(2),
      direct.p50Ms.toFixed(2),
      bus.p50Ms.toFixed(2),
    ]);
  }
  const head = ['', 'direct calls/s', 'bus calls/s', '× direct', 'direct p50 ms', 'bus p50 ms'];
  bench.table(`Beside a direct call, ${CONNECTIONS} at a time`, head, rows);
}

async function callDirectly(
  { name, direct }: EchoBackend,
  seconds: number,
): Promise<{ perSecond: number; p50Ms: number }> {
  const latencies: number[] = [];
  const startedAt = performance.now();
  const keepBusy = async (_: unknown, caller: number) => {
    for (let count = 0, now; (now = performance.now()) < startedAt + seconds * 1000; count++) {
      const nonce = `${caller}-${count}-n`;
      if (!(await direct(nonce)).includes(nonce)) throw new Error(`${name}: a direct call got a wrong answer.`);
      latencies.push(performance.now() - now);
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, keepBusy));
  const perSecond = latencies.length / ((performance.now() - startedAt) / 1000);
  return { perSecond, p50Ms: Float64Array.from(latencies).sort()[latencies.length >> 1]! };
}
