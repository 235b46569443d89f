import { status } from '@grpc/grpc-js';

export const Code = status;
export type Code = status;

/** A failure that may cross to the caller: its message is written for them. Any other error crosses as INTERNAL. */
export class RpcError extends Error {
  override readonly name = 'RpcError';

  constructor(
    readonly code: Code,
    message: string,
    /** Proof that the request never left this process. */
    readonly notSent = false,
  ) {
    super(message);
  }
}
