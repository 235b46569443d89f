import type { IncomingMessage, ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { correlationFrom, withCorrelation } from '#correlation';
import { RpcError } from '#rpc';
import { limitsSettings, ServiceContext } from '#service';
import { type Agent, AuthenticationError, Authenticator } from '../auth/index.ts';
import { announcedSize, type BodyLimits, readBody } from './body.ts';
import { Calls } from './calls.ts';
import { ErrorCode, McpError, tryAgain } from './errors.ts';
import { Gatekeeper } from './gatekeeper.ts';
import { discovery, initialization } from './handshake.ts';
import { Lists } from './lists.ts';
import { Load } from './load.ts';
import { idOf, readMessage } from './message.ts';
import { Reply } from './reply.ts';
import type { McpRequest } from './request.ts';

/** `/mcp`, for both eras of the protocol. A method that is not named here is refused; nothing is ever forwarded. */
@Injectable()
export class McpEndpoint {
  readonly #limits: BodyLimits;

  constructor(
    private readonly context: ServiceContext,
    private readonly authenticator: Authenticator,
    private readonly load: Load,
    private readonly gatekeeper: Gatekeeper,
    private readonly lists: Lists,
    private readonly calls: Calls,
  ) {
    this.#limits = context.config.get(limitsSettings);
  }

  async serve(http: IncomingMessage, response: ServerResponse, domain: string): Promise<void> {
    const reply = new Reply(response);
    try {
      const agent = await this.authenticator.agent(http);
      const caller = { identityJson: agent?.identityJson ?? '', domain };
      // A stranger's body is read only where something is public.
      if (!agent) await this.gatekeeper.recognize({ http, caller });
      if (http.method !== 'POST')
        throw new McpError(405, ErrorCode.invalidRequest, 'Use POST.', { headers: { allow: 'POST' } });
      await this.#receive(http, agent, caller, reply);
    } catch (error) {
      if (!response.headersSent) reply.error(this.#explain(error));
    }
  }

  /** Ends the long-lived streams, so that their callers open them again on another replica. */
  closeStreams(): void {}

  async #receive(
    http: IncomingMessage,
    agent: Agent | undefined,
    caller: McpRequest['caller'],
    reply: Reply,
  ): Promise<void> {
    const receivedAtMs = Date.now();
    const client = agent?.identity.clientId ?? '';
    const size = announcedSize(http, this.#limits);
    this.load.enter(client, size);
    try {
      const body = await readBody(http, this.#limits);
      reply.id = idOf(body);
      const message = readMessage(body, http.headers);
      reply.modern = message.modern;
      const correlation = correlationFrom({
        traceparent: message.meta.traceparent ?? http.headers.traceparent,
        correlationId: message.meta['mcpbus/correlationId'] ?? http.headers['x-correlation-id'],
      });
      await withCorrelation(correlation, () => this.#route({ http, agent, caller, message, reply, receivedAtMs }));
    } finally {
      this.load.leave(client, size);
    }
  }

  #route(request: McpRequest): Promise<void> {
    switch (request.message.id === undefined ? undefined : request.message.method) {
      case 'tools/call':
      case 'resources/read':
      case 'prompts/get':
        return this.calls.answer(request);
      case 'tools/list':
      case 'resources/list':
      case 'resources/templates/list':
      case 'prompts/list':
        return this.lists.answer(request);
      default:
        return this.#answerHere(request);
    }
  }

  /** The methods that concern no capability. */
  async #answerHere(request: McpRequest): Promise<void> {
    await this.gatekeeper.recognize(request);
    const {
      reply,
      message: { id, method, params, modern },
    } = request;
    if (id === undefined) {
      if (method.startsWith('notifications/')) return reply.accepted();
      throw new McpError(400, ErrorCode.invalidRequest, 'A request needs an id.');
    }
    if (modern && method === 'server/discover') return reply.result(discovery());
    if (!modern && method === 'initialize') return reply.result(initialization(params));
    if (!modern && method === 'ping') return reply.result({ text: '' });
    throw new McpError(modern ? 404 : 200, ErrorCode.methodNotFound, 'Method not found.');
  }

  #explain(error: unknown): McpError {
    if (error instanceof McpError) return error;
    if (error instanceof AuthenticationError) {
      const headers = { ...error.headers, ...(error.challenge && { 'www-authenticate': error.challenge }) };
      return new McpError(error.status, ErrorCode.unauthenticated, error.message, { headers });
    }
    if (error instanceof RpcError) return tryAgain(503, 'The bus cannot answer just now. Try again shortly.');
    this.context.log.error({ err: error }, 'a request failed');
    return new McpError(500, ErrorCode.internal, 'Internal error.');
  }
}
