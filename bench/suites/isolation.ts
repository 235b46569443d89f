import { documentsOf, startHttpBackends } from '../harness/backends.ts';
import type { Bench, Round, Target } from '../harness/bench.ts';
import { entitle, startBus, throughBus } from '../harness/bus.ts';
import { toolCall } from '../harness/mcp.ts';

const CONNECTIONS = 32;
const FLOOD_A_SECOND = 1000;

/** A healthy backend's latency, and the fabric's memory, while another backend of that fabric hangs under a flood. */
export default async function isolation(bench: Bench): Promise<void> {
  const { rest } = await startHttpBackends(bench);
  const { url } = await bench.serve('rest-and-soap');
  const hanging = { name: 'hang', backend: { type: 'rest', url }, call: { method: 'POST', path: '/hang' } };
  const stack = await startBus(bench, {
    documents: [...documentsOf(rest), ...documentsOf(hanging), ...entitle('bench.*')],
  });
  const healthy: Target = { ...(await throughBus('rest', stack, toolCall('rest'))), afterRound: undefined };
  const doomed = await throughBus('hang', stack, toolCall('hang'));

  const { warmUp, seconds, rounds } = bench.pace;
  const measure = async (label: string) => {
    const done: [string, Round][] = [];
    while (done.length < rounds)
      done.push([`${label} ${done.length + 1}`, await bench.round(healthy, CONNECTIONS, seconds)]);
    return done;
  };
  await bench.round(healthy, CONNECTIONS, warmUp);
  const usual = await measure('usual');
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    ...doomed.headers?.(0),
  };
  const TARGET = JSON.stringify({ url: doomed.url, headers, body: doomed.body(1, 'flood') });
  const flood = await bench.serve('flood', { TARGET, RATE: String(FLOOD_A_SECOND) });
  const flooded = await measure('flood');

  const usualP99 = usual.map(([, { p99Ms }]) => p99Ms).sort((a, b) => a - b)[rounds >> 1]!;
  bench.table(
    `A healthy backend, ${CONNECTIONS} connections, while another hangs under ${FLOOD_A_SECOND} calls a second`,
    ['', 'calls/s', 'p99 ms', '× usual p99', 'fabric MiB', 'gateway MiB'],
    [...usual, ...flooded].map(([label, { perSecond, p99Ms, memoryMiB }]) => [
      label,
      perSecond.toFixed(0),
      p99Ms.toFixed(2),
      (p99Ms / usualP99).toFixed(2),
      memoryMiB.fabric!.toFixed(0),
      memoryMiB.gateway!.toFixed(0),
    ]),
  );
  console.log(`The flood: ${await (await fetch(flood.url)).text()}`);
}
