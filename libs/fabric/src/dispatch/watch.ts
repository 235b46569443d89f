import { setTimeout as sleep } from 'node:timers/promises';
import { Cancellation, Code, Feed, RpcError } from '#rpc';
import { openEnded } from '../adapters/own-attempt.ts';
import type { Target } from '../catalog/target.ts';
import type { PermittedCall } from './dispatch.ts';

const RESUBSCRIBE_AFTER_MS = 1000;

/** Confirms a subscription, and then tells of each change to the resource. Most types of backend report none. */
export async function* watchResource(
  target: Target,
  call: PermittedCall,
  hangUp: Cancellation,
): AsyncGenerator<{ updated: boolean }> {
  const { link } = target;
  if (link.watches >= link.load.maxCalls) {
    throw new RpcError(Code.RESOURCE_EXHAUSTED, `The backend is at its limit of ${link.load.maxCalls} subscriptions.`);
  }
  const until = new Cancellation();
  hangUp.onCancel(() => until.cancel());
  const changes = new Feed<void>();
  const confirmed = Promise.withResolvers<void>();
  link.watches++;
  try {
    void keepSubscribed(target, call, until, confirmed, changes);
    await confirmed.promise;
    yield { updated: false };
    for await (const _ of changes.follow(until)) yield { updated: true };
  } finally {
    link.watches--;
    until.cancel();
  }
}

async function keepSubscribed(
  { link, capability }: Target,
  call: PermittedCall,
  until: Cancellation,
  confirmed: PromiseWithResolvers<void>,
  changes: Feed<void>,
): Promise<void> {
  let round = new Cancellation();
  until.onCancel(() => round.cancel());
  const updated = (): void => changes.publish();
  // A change may have been missed while the subscription was down, so its return counts as one.
  for (let subscribed = confirmed.resolve; !until.cancelled && !link.closed; subscribed = updated) {
    try {
      const adapter = await link.adapter();
      if (!adapter.watch) return confirmed.resolve();
      const credential = await link.credentials.forCall(call, call.exchangedToken);
      if (until.cancelled) break;
      await adapter.watch(capability, call, openEnded(credential, (round = new Cancellation())), {
        subscribed,
        updated,
      });
    } catch {
      // An outage: before the confirmation it fails the subscription, and after it the next round may do better.
    }
    confirmed.reject(new RpcError(Code.UNAVAILABLE, 'The backend did not take the subscription.'));
    await sleep(RESUBSCRIBE_AFTER_MS, undefined, { ref: false });
  }
  confirmed.resolve();
  until.cancel();
}
