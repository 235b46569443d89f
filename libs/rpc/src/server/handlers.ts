import type {
  DescMethodServerStreaming,
  DescMethodUnary,
  DescService,
  MessageInitShape,
  MessageShape,
} from '@bufbuild/protobuf';
import { Cancellation } from '../cancellation.ts';
import { Code, RpcError } from '../errors.ts';
import type { Operator } from '../operator.ts';
import type { PeerName } from '../tls.ts';

/** The implementation of a contract: a function for each unary method, an async generator for each stream. */
export type Handlers<S extends DescService> = {
  [Name in keyof S['method']]: S['method'][Name] extends DescMethodUnary<infer I, infer O>
    ? (request: MessageShape<I>, call: Call) => MessageInitShape<O> | Promise<MessageInitShape<O>>
    : S['method'][Name] extends DescMethodServerStreaming<infer I, infer O>
      ? (request: MessageShape<I>, call: Call) => AsyncIterable<MessageInitShape<O>>
      : never;
};

/** Who is calling a handler. It is cancelled when they stop waiting. */
export class Call extends Cancellation {
  constructor(
    readonly peer: PeerName,
    readonly signedIn?: Operator,
  ) {
    super();
  }

  /** The operator behind a method with `roles`. They hold one of those somewhere; the handler checks the domain. */
  get operator(): Operator {
    if (!this.signedIn) throw new RpcError(Code.UNAUTHENTICATED, 'Sign in as an operator.');
    return this.signedIn;
  }
}
