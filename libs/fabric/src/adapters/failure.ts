import bytes from 'bytes';
import type { Cancellation } from '#rpc';

export type FailureKind =
  /** Proof that the request did not reach the backend. */
  | 'not_sent'
  /** The request may have reached the backend, and no answer came. When in doubt, this. */
  | 'no_answer'
  /** These arguments cannot be put into a request, so none was sent. */
  | 'bad_arguments'
  /** The backend answered that it does not accept the credential. */
  | 'unauthorized'
  /** The backend answered that it cannot serve just now. */
  | 'busy'
  /** The backend answered with something too large, or that cannot be read. */
  | 'bad_answer';

/** An attempt that gave no usable answer. The message is a sentence for the model; the cause goes only to the log. */
export class BackendFailure extends Error {
  override readonly name = 'BackendFailure';

  constructor(
    readonly kind: FailureKind,
    message: string,
    cause?: unknown,
  ) {
    super(message, { cause });
  }

  /** For a connection that failed, before or after the request was written to it. */
  static lost(maybeSent: boolean, cause?: unknown): BackendFailure {
    return maybeSent
      ? new BackendFailure('no_answer', 'The backend gave no answer.', cause)
      : new BackendFailure('not_sent', 'The backend cannot be reached.', cause);
  }

  static tooLarge(limitBytes: number): BackendFailure {
    const limit = bytes.format(limitBytes, { unitSeparator: ' ' })?.replace(/(?<=[KMG])B/, 'iB');
    return new BackendFailure('bad_answer', `The backend's answer is larger than the result limit of ${limit}.`);
  }
}

/** Waits for something that must come before sending, and that other calls may wait for too. */
export function beforeSending<T>(pending: Promise<T>, cancellation: Cancellation): Promise<T> {
  return new Promise((resolve, reject) => {
    pending.then(resolve, reject);
    cancellation.onCancel(() => reject(BackendFailure.lost(false)));
  });
}
