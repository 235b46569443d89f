import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Stack } from '../../test/support/stack.ts';
import type { Bench } from '../harness/bench.ts';
import { CLIENT, echoDocuments, entitle, PAYMENTS, startBus, throughBus } from '../harness/bus.ts';
import { toolCall } from '../harness/mcp.ts';
import { memoryMiB } from '../harness/usage.ts';

const MINUTES = Number(process.env.BENCH_MINUTES ?? 30);
const STREAMS = 10_000;
const BURST_SECONDS = 1;
const PAUSE_MS = 8000;

/** Memory over half an hour of reads and writes in bursts, and then while 10,000 idle streams stay open. */
export default async function soak(bench: Bench): Promise<void> {
  const backend = await bench.serve('echo');
  const documents = [...echoDocuments(backend.url), ...PAYMENTS, ...entitle('bench.echo', 'bench.pay')];
  const stack = await startBus(bench, { documents });
  const calls = [toolCall('echo'), toolCall('pay', { amount: 12.5 })];
  const targets = await Promise.all(calls.map((call) => throughBus('mcpbus', stack, call)));
  const services = Object.entries(stack.running.processes);
  const rows: string[][] = [];
  const sample = (label: string): number =>
    rows.push([label, ...services.map(([, pid]) => memoryMiB([pid]).toFixed(0))]);

  const startedAt = performance.now();
  let answered = 0;
  for (let sixth = 1; sixth <= 6; sixth++) {
    while (performance.now() - startedAt < (MINUTES * 60_000 * sixth) / 6) {
      for (const target of targets) answered += (await bench.round(target, 32, BURST_SECONDS)).calls;
      await sleep(PAUSE_MS);
    }
    sample(`minute ${(MINUTES * sixth) / 6}, ${answered} calls`);
  }

  const streams = await openStreams(bench, stack);
  for (const seconds of [30, 60, 90]) {
    await sleep(30_000);
    sample(`${streams.open} idle streams, ${seconds} s`);
  }
  bench.table('Memory in MiB', ['', ...services.map(([name]) => name)], rows);
}

async function openStreams(bench: Bench, stack: Stack): Promise<{ open: number }> {
  const streams = { open: 0 };
  const headers = { authorization: `Bearer ${await stack.token(CLIENT)}`, accept: 'text/event-stream' };
  for (let count = 0; count < STREAMS; count++) {
    const outgoing = request(stack.mcpUrl, { headers, agent: false }).end();
    bench.defer(() => void outgoing.destroy());
    const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
    if (response.statusCode !== 200) throw new Error(`A stream was answered with ${response.statusCode}.`);
    response
      .resume()
      .on('close', () => streams.open--)
      .on('error', () => {});
    streams.open++;
  }
  return streams;
}
