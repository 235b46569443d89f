import {
  type DescMethod,
  type DescMethodServerStreaming,
  type DescMethodUnary,
  type DescService,
  type Message,
  type MessageInitShape,
  type MessageShape,
} from '@bufbuild/protobuf';
import { Metadata, type ServiceError } from '@grpc/grpc-js';
import { currentCorrelation } from '#correlation';
import type { Cancellation } from '../cancellation.ts';
import { definitionOf, isBatched, METADATA } from '../contract.ts';
import { RpcError } from '../errors.ts';
import type { Operator } from '../operator.ts';
import type { Connection } from './connection.ts';
import type { Replicas } from './replicas.ts';

export interface CallOptions {
  /** For unary methods. Default: 10 seconds. */
  readonly timeoutMs?: number;
  readonly cancellation?: Cancellation;
  /** The operator for whom the gateway calls. */
  readonly operator?: Operator;
}

/** A contract as its caller sees it. Every failure is an RpcError, and nothing is ever sent twice. */
export type Client<S extends DescService> = {
  [Name in keyof S['method']]: S['method'][Name] extends DescMethodUnary<infer I, infer O>
    ? (request: MessageInitShape<I>, options?: CallOptions) => Promise<MessageShape<O>>
    : S['method'][Name] extends DescMethodServerStreaming<infer I, infer O>
      ? (request: MessageInitShape<I>, options?: CallOptions) => AsyncIterable<MessageShape<O>>
      : never;
};

/** Where requests go: to any of a service's replicas, or over one connection. */
type Target = Replicas | Connection;
type Caller<Answer> = (request: Message, options?: CallOptions) => Answer;

const DEFAULT_TIMEOUT_MS = 10_000;

const clients = new WeakMap<Target, Map<DescService, unknown>>();

/** Made once for each target, since reading a contract's options costs more than a call. */
export function clientOf<S extends DescService>(service: S, target: Target): Client<S> {
  let made = clients.get(target);
  if (!made) clients.set(target, (made = new Map()));
  if (!made.has(service)) {
    made.set(
      service,
      Object.fromEntries(service.methods.map((method) => [method.localName, callerFor(method, target)])),
    );
  }
  return made.get(service) as Client<S>;
}

function callerFor(method: DescMethod, target: Target): Caller<unknown> {
  return (isBatched(method) ? batched : method.methodKind === 'unary' ? unary : streaming)(method, target);
}

function batched(method: DescMethod, target: Target): Caller<Promise<Message>> {
  const { requestSerialize, responseDeserialize } = definitionOf(method);
  return async (request, { timeoutMs = DEFAULT_TIMEOUT_MS, cancellation } = {}) => {
    const connection = target.pick() ?? (await target.connect());
    return responseDeserialize(
      (await connection.request(method.name, requestSerialize(request), timeoutMs, cancellation)) as Buffer,
    );
  };
}

function unary(method: DescMethod, target: Target): Caller<Promise<Message>> {
  const { path, requestSerialize, responseDeserialize } = definitionOf(method);
  return async (request, { timeoutMs = DEFAULT_TIMEOUT_MS, cancellation, operator } = {}) => {
    const { channel } = target.pick() ?? (await target.connect());
    return new Promise((resolve, reject) => {
      const call = channel.makeUnaryRequest(
        path,
        requestSerialize,
        responseDeserialize,
        request,
        metadataFor(operator),
        { deadline: Date.now() + timeoutMs },
        (error, response) => (error ? reject(toRpcError(error)) : resolve(response as Message)),
      );
      cancellation?.onCancel(() => call.cancel());
    });
  };
}

function streaming(method: DescMethod, target: Target): Caller<AsyncIterable<Message>> {
  const { path, requestSerialize, responseDeserialize } = definitionOf(method);
  return async function* (request, { cancellation, operator } = {}) {
    const { channel } = target.pick() ?? (await target.connect());
    const stream = channel.makeServerStreamRequest(
      path,
      requestSerialize,
      responseDeserialize,
      request,
      metadataFor(operator),
    );
    stream.on('error', () => {}); // The loop below sees errors; this is for the one that cancelling raises after it.
    cancellation?.onCancel(() => stream.cancel());
    try {
      yield* stream as AsyncIterable<Message>;
    } catch (error) {
      throw toRpcError(error as ServiceError);
    } finally {
      stream.cancel();
    }
  };
}

function metadataFor(operator: Operator | undefined): Metadata {
  const metadata = new Metadata();
  const ids = currentCorrelation();
  if (ids) metadata.set(METADATA.traceparent, ids.traceparent);
  if (ids) metadata.set(METADATA.correlationId, ids.correlationId);
  if (operator) metadata.set(METADATA.operator, Buffer.from(JSON.stringify(operator)));
  return metadata;
}

function toRpcError({ code, details }: ServiceError): RpcError {
  return new RpcError(code, details);
}
