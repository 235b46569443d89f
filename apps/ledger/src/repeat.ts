import { setTimeout as sleep } from 'node:timers/promises';
import type { ServiceContext } from '#service';

/** Runs a chore until shutdown: again at once while it says there is more, and otherwise after a pause. */
export function repeat(
  context: ServiceContext,
  name: string,
  pauseMs: number,
  chore: () => Promise<boolean | void>,
): void {
  const run = async (): Promise<void> => {
    let [more, failing] = [false, false];
    while (!context.until.cancelled) {
      if (!more) await sleep(pauseMs, undefined, { ref: false });
      try {
        more = !context.until.cancelled && (await chore()) === true;
        failing = false;
      } catch (error) {
        if (!failing && !context.until.cancelled)
          context.log.warn({ err: error }, `${name} failed, and is tried again`);
        [more, failing] = [false, true];
      }
    }
  };
  void run();
}
