import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { withCorrelation } from '#correlation';
import { Cancellation } from '../cancellation.ts';
import { Code, RpcError } from '../errors.ts';
import type { CallOptions } from './client.ts';

const REOPEN_DELAY_MS = 200;

/**
 * Hands each message of a stream to `receive`, reopening the stream whenever it ends, until `until` is cancelled.
 * Resolves once the first message has been received, or on cancellation.
 */
export function follow<T>(
  open: (options: CallOptions) => AsyncIterable<T>,
  receive: (message: T) => void | Promise<void>,
  { until, log }: { until: Cancellation; log: Logger },
): Promise<void> {
  const first = Promise.withResolvers<void>();
  let attempt = new Cancellation();
  until.onCancel(() => attempt.cancel());
  void withCorrelation(undefined, async () => {
    while (!until.cancelled) {
      try {
        for await (const message of open({ cancellation: (attempt = new Cancellation()) })) {
          await receive(message);
          first.resolve();
        }
      } catch (error) {
        const isOutage = error instanceof RpcError && [Code.UNAVAILABLE, Code.CANCELLED].includes(error.code);
        if (!isOutage) log.error({ err: error }, 'a stream failed');
      }
      if (!until.cancelled) await sleep(REOPEN_DELAY_MS);
    }
    first.resolve();
  });
  return first.promise;
}
