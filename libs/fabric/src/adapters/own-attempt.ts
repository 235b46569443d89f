import { Cancellation } from '#rpc';
import type { Credential } from '../credentials/credential.ts';
import type { Attempt } from './adapter.ts';
import { BackendFailure } from './failure.ts';

/** Runs work that belongs to no call, such as a probe or the opening of a shared session, within its own limits. */
export async function briefly<T>(
  credential: Credential,
  { timeoutMs, maxBytes }: { timeoutMs: number; maxBytes: number },
  work: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  const cancellation = new Cancellation();
  const timer = setTimeout(() => cancellation.cancel(), timeoutMs).unref();
  let received = 0;
  const count = (bytes: number): void => {
    if ((received += bytes) > maxBytes) throw BackendFailure.tooLarge(maxBytes);
  };
  try {
    return await work({ credential, cancellation, deadlineMs: Date.now() + timeoutMs, count });
  } finally {
    clearTimeout(timer);
  }
}

/** For a stream that stays open until it is cancelled. Its reader limits each message. */
export function openEnded(credential: Credential, cancellation: Cancellation): Attempt {
  return { credential, cancellation, deadlineMs: Infinity, count: () => {} };
}
