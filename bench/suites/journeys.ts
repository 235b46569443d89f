import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'pg';
import { cloudEvent, entrance, Journeys } from '../../test/support/journeys.ts';
import type { Bench } from '../harness/bench.ts';
import { echoDocuments, entitle, CLIENT, startBus } from '../harness/bus.ts';
import { cpuMicroseconds, memoryMiB } from '../harness/usage.ts';

const WAITING = 10_000;
const SENDERS = 32;
const STEPS = 10;
const BUSY_JOURNEYS = 200;
const IDLE_SECONDS = 5;

const journey = (name: string, action: object): object => ({
  kind: 'Journey',
  name,
  goal: 'A benchmark.',
  client: CLIENT,
  signals: ['reply'],
  actions: [{ name: 'act', capability: 'bench.write', args: { message: 'subject' }, ...action }],
});

/** Steps a second, each a decision and a recorded write; and what journeys cost while they wait. */
export default async function journeys(bench: Bench): Promise<void> {
  const [backend, echo] = echoDocuments((await bench.serve('echo')).url) as [object, object];
  const stack = await startBus(bench, {
    documents: [
      backend,
      { ...backend, name: 'journeys', type: 'orchestrator', url: undefined },
      { ...echo, name: 'bench.write', risk: 'R2', unrestricted: 'A benchmark.' },
      journey('busy', { times: STEPS }),
      journey('patient', { wait: { for: '7d', events: 'reply' } }),
      entrance('start', 'busy'),
      entrance('start', 'patient'),
      ...entitle('bench.write', 'busy_start', 'patient_start'),
    ],
  });
  const database = bench.adopt(new Client(stack.databaseUrl), (client) => client.end());
  await database.connect();
  const count = async (rows: string): Promise<number> =>
    Number((await database.query(`SELECT count(*) FROM orchestrator.${rows}`)).rows[0].count);
  const orchestrator = [stack.service('orchestrator').pid];
  const agent = stack.agent(CLIENT);
  let subjects = 0;

  /** Starts journeys through the gateway, and waits until none has anything to do. One step that is not done fails it. */
  async function run(name: string, total: number, steps: number): Promise<string[]> {
    const [last, doneBefore] = [subjects + total, await count(`run_steps WHERE outcome = 'done'`)];
    const [startedAt, cpuBefore] = [performance.now(), cpuMicroseconds(orchestrator)];
    const send = async (): Promise<void> => {
      while (subjects < last) {
        const { result, text } = await agent.call(`${name}_start`, cloudEvent(`S-${subjects++}`));
        if (!result?.structuredContent?.accepted) throw new Error(`A journey did not start: ${text}\n${stack.logs()}`);
      }
    };
    await Promise.all(Array.from({ length: SENDERS }, send));
    while ((await count(`runs WHERE wake_at < now() + interval '1 hour'`)) > 0) await sleep(200);
    const seconds = (performance.now() - startedAt) / 1000;
    const done = (await count(`run_steps WHERE outcome = 'done'`)) - doneBefore;
    if (done !== total * steps) throw new Error(`${done} of ${total * steps} steps were done.\n${stack.logs()}`);
    const cpuMs = (cpuMicroseconds(orchestrator) - cpuBefore) / done / 1000;
    return [`${total} journeys of ${steps}`, (done / seconds).toFixed(0), cpuMs.toFixed(1)];
  }

  async function atRest(label: string): Promise<string[]> {
    await sleep(IDLE_SECONDS * 1000);
    const pids = [stack.service('orchestrator').pid];
    const before = cpuMicroseconds(pids);
    await sleep(IDLE_SECONDS * 1000);
    const share = (cpuMicroseconds(pids) - before) / IDLE_SECONDS / 10_000;
    return [label, String(await count(`runs WHERE status = 'waiting'`)), memoryMiB(pids).toFixed(0), share.toFixed(1)];
  }

  await run('busy', BUSY_JOURNEYS / 4, STEPS);
  const rates = [await run('busy', BUSY_JOURNEYS, STEPS)];
  const rests = [await atRest('warm')];
  rates.push(await run('patient', WAITING, 1));
  rests.push(await atRest('after starting them'));
  await stack.service('orchestrator').kill();
  rests.push(await atRest('after kill -9'));

  const driver = new Journeys(stack);
  const eventJson = JSON.stringify(cloudEvent(`S-${subjects - 1}`, { type: 'reply' }));
  await driver.reaches((await driver.api.signal({ journey: 'patient', eventJson })).id, 'ended');
  bench.table('Journey steps, starts included', ['', 'steps/s', 'orchestrator CPU ms a step'], rates);
  bench.table('The orchestrator at rest', ['', 'waiting journeys', 'MiB', '% of a core'], rests);
}
