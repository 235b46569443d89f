import { type DescMethod, fromJsonString, type Message, toJsonString } from '@bufbuild/protobuf';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { accessOf, allContracts, type CallOptions, Code, type Operator, ownerOf, RpcError } from '#rpc';
import { limitsSettings, ServiceContext } from '#service';
import { inTrace, SpanKind } from '#telemetry';
import { AuthenticationError, Authenticator } from '../auth/index.ts';

type Request = FastifyRequest<{ Params: { service: string; method: string }; Body: string }>;
type Unary = (request: Message, options: CallOptions) => Promise<Message>;

/** Gates, replay and reports take their time. */
const TIMEOUT_MS = 300_000;

const SPAN = { name: 'POST /api', kind: SpanKind.SERVER };

const HTTP_STATUS: Partial<Record<Code, number>> = {
  [Code.INVALID_ARGUMENT]: 400,
  [Code.OUT_OF_RANGE]: 400,
  [Code.UNAUTHENTICATED]: 401,
  [Code.PERMISSION_DENIED]: 403,
  [Code.NOT_FOUND]: 404,
  [Code.ALREADY_EXISTS]: 409,
  [Code.ABORTED]: 409,
  [Code.FAILED_PRECONDITION]: 409,
  [Code.RESOURCE_EXHAUSTED]: 429,
  [Code.UNAVAILABLE]: 503,
  [Code.DEADLINE_EXCEEDED]: 504,
};

/** Serves every RPC that names an operator role as `POST /api/<Service>/<Method>`, in JSON. Its service checks the role. */
@Injectable()
export class OperatorApi implements OnModuleInit {
  readonly #methods = new Map<string, DescMethod>();
  readonly #operators = new WeakMap<FastifyRequest, Operator>();

  constructor(
    private readonly context: ServiceContext,
    private readonly authenticator: Authenticator,
    private readonly http: HttpAdapterHost,
  ) {}

  async onModuleInit(): Promise<void> {
    for (const method of (await allContracts()).flatMap(({ methods }) => methods)) {
      const isForOperators = method.methodKind === 'unary' && accessOf(method).roles.length > 0;
      if (isForOperators) this.#methods.set(`${method.parent.name}/${method.name}`, method);
    }
    // A folder of documents travels as JSON strings, in which it can grow to twice its size.
    const bodyLimit = 2 * this.context.config.get(limitsSettings).documents;
    void this.http.httpAdapter.getInstance<FastifyInstance>().register(async (api) => {
      api.removeAllContentTypeParsers();
      api.addContentTypeParser('application/json', { parseAs: 'string', bodyLimit }, (_request, body, done) =>
        done(null, body),
      );
      api.addHook('onRequest', (request) => this.#admit(request));
      api.setErrorHandler((error: Error, _request, reply) => this.#fail(error, reply));
      api.post('/api/:service/:method', { bodyLimit }, (request: Request, reply) =>
        inTrace(
          { traceparent: request.headers.traceparent },
          () => SPAN,
          () => this.#forward(request, reply),
        ),
      );
    });
  }

  /** Before the body is read, so that neither a stranger nor just any employee can make the gateway hold one. */
  async #admit(request: FastifyRequest): Promise<void> {
    const operator = await this.authenticator.operator(request.raw);
    if (Object.keys(operator.roles).length === 0)
      throw new RpcError(Code.PERMISSION_DENIED, `${operator.name} holds no role.`);
    this.#operators.set(request, operator);
  }

  async #forward(request: Request, reply: FastifyReply): Promise<string> {
    const name = `${request.params.service}/${request.params.method}`;
    const method = this.#methods.get(name);
    if (!method) throw new RpcError(Code.NOT_FOUND, `The API has no method ${name}.`);
    const input = readInput(method, request.body);
    const client = this.context.peers.client(method.parent, domainOf(method, input));
    const call = (client as unknown as Record<string, Unary>)[method.localName] as Unary;
    const output = await call(input, { operator: this.#operators.get(request), timeoutMs: TIMEOUT_MS });
    void reply.type('application/json').header('cache-control', 'no-store');
    return toJsonString(method.output, output, { alwaysEmitImplicit: true });
  }

  #fail(error: Error & { statusCode?: number }, reply: FastifyReply): FastifyReply {
    const send = (status: number, code: Code, message: string): FastifyReply =>
      reply.status(status).send({ code: Code[code].toLowerCase(), message });
    if (error instanceof RpcError) return send(HTTP_STATUS[error.code] ?? 500, error.code, error.message);
    if (error instanceof AuthenticationError) {
      void reply.headers({ ...error.headers, ...(error.challenge && { 'www-authenticate': error.challenge }) });
      return send(
        error.status,
        { 401: Code.UNAUTHENTICATED, 403: Code.PERMISSION_DENIED }[error.status as number] ?? Code.UNAVAILABLE,
        error.message,
      );
    }
    if (error.statusCode && error.statusCode < 500) return send(error.statusCode, Code.INVALID_ARGUMENT, error.message);
    this.context.log.error({ err: error }, 'an API request failed');
    return send(500, Code.INTERNAL, "The request failed. The gateway's log has the cause.");
  }
}

function readInput(method: DescMethod, body: string | undefined): Message {
  try {
    return fromJsonString(method.input, body || '{}');
  } catch (error) {
    throw new RpcError(Code.INVALID_ARGUMENT, (error as Error).message);
  }
}

/** A request to a fabric says which in its `domain` field. That becomes part of an address, so it must be a plain name. */
function domainOf(method: DescMethod, input: Message & { domain?: unknown }): string | undefined {
  if (ownerOf(method.parent) !== 'fabric') return undefined;
  if (typeof input.domain === 'string' && /^[a-z][a-z0-9-]{0,62}$/.test(input.domain)) return input.domain;
  throw new RpcError(Code.INVALID_ARGUMENT, 'Name the domain whose fabric this is for.');
}
