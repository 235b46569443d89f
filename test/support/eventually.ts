import { setTimeout } from 'node:timers/promises';

/** Runs `check` until it neither throws nor returns false, and gives its value. Past the deadline, its failure stands. */
export async function eventually<Value>(check: () => Value | Promise<Value>, timeoutMs = 45_000): Promise<Value> {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 2, 250)) {
    try {
      const value = await check();
      if (value === false) throw new Error(`Still false after ${timeoutMs} ms: ${check.toString()}`);
      return value;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await setTimeout(pauseMs);
  }
}
