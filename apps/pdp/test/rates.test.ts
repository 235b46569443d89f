import * as fc from 'fast-check';
import { RateCounters, REPORT_INTERVAL_MS, type Spent } from '../src/rates/counters.ts';

test('one replica allows exactly the rate in any window, and says when there is room again', () => {
  const counters = new RateCounters();
  const take = (nowMs: number) => counters.take('caller', { calls: 3, perMs: 1000 }, 1, nowMs);
  expect([take(0), take(400), take(800), take(900), take(1000), take(1001)]).toEqual([0, 0, 0, 100, 0, 399]);
  expect(counters.take('another', { calls: 3, perMs: 1000 }, 1, 1001)).toBe(0);
});

test('replicas that hear of each other late still keep to within a fifth of the rate', async () => {
  const scenario = fc.record({
    /** Calls that arrive at each replica every 5 ms. */
    floods: fc.array(fc.nat(200), { minLength: 2, maxLength: 5 }).filter((floods) => floods.some(Boolean)),
    calls: fc.integer({ min: 50, max: 500 }),
    delayMs: fc.constantFrom(0, 10, 30),
  });
  const property = fc.property(scenario, ({ floods, calls, delayMs }) => {
    const replicas = floods.map(() => new RateCounters());
    const inTransit: { from: RateCounters; atMs: number; spent: Spent[] }[] = [];
    let allowed = 0;
    for (let nowMs = 0; nowMs < 3000; nowMs += 5) {
      replicas.forEach((replica, index) => {
        for (const { from, atMs, spent } of inTransit)
          if (atMs === nowMs && from !== replica) replica.hear(spent, nowMs);
        const take = () => replica.take('caller', { calls, perMs: 60_000 }, replicas.length, nowMs);
        for (let call = 0; call < floods[index] && take() === 0; call++) allowed++;
        if ((nowMs + index * 5) % REPORT_INTERVAL_MS === 0)
          inTransit.push({ from: replica, atMs: nowMs + 5 + delayMs, spent: replica.report() });
      });
    }
    expect(allowed / calls).toBeGreaterThanOrEqual(0.8);
    expect(allowed / calls).toBeLessThanOrEqual(1.2);
  });
  await fc.assert(property, { seed: 7, numRuns: 60 });
});
