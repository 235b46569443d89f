import { Injectable } from '@nestjs/common';
import { Calls } from './calls/calls.ts';
import { ErrorCode, McpError } from './errors.ts';
import { Gatekeeper } from './gatekeeper.ts';
import { discovery, initialization } from './handshake.ts';
import { responsesIn, Rounds } from './held/rounds.ts';
import { Tasks } from './held/tasks.ts';
import { Lists } from './lists.ts';
import type { Message } from './message.ts';
import type { McpRequest } from './request.ts';
import { newSessionId, Sessions } from './sessions.ts';
import { SessionStreams } from './streams/session-streams.ts';
import { Streams } from './streams/streams.ts';

type Serve = (request: McpRequest) => Promise<void>;

/** Every method that the gateway serves, in each era. Any other is refused; nothing is ever forwarded. */
@Injectable()
export class Methods {
  readonly #modern: ReadonlyMap<string, Serve>;
  readonly #legacy: ReadonlyMap<string, Serve>;

  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly sessions: Sessions,
    calls: Calls,
    lists: Lists,
    rounds: Rounds,
    tasks: Tasks,
    streams: Streams,
    sessionStreams: SessionStreams,
  ) {
    const list: Serve = (request) => lists.answer(request);
    const task: Serve = (request) => tasks.answer(request);
    /** For the methods that concern no capability, and so have no decision to turn a stranger away. */
    const known =
      (serve: (request: McpRequest) => void | Promise<void>): Serve =>
      async (request) => {
        await gatekeeper.recognize(request);
        await serve(request);
      };
    const inBoth = (call: Serve): [string, Serve][] => [
      ['tools/call', call],
      ['resources/read', call],
      ['prompts/get', call],
      ['completion/complete', (request) => calls.answer(request)],
      ['tools/list', list],
      ['resources/list', list],
      ['resources/templates/list', list],
      ['prompts/list', list],
    ];

    this.#modern = new Map([
      ...inBoth((request) => {
        const { requestState, inputResponses } = request.message.params;
        if (inputResponses !== undefined) responsesIn(request.message);
        return requestState === undefined ? calls.answer(request) : rounds.answer(request);
      }),
      ['server/discover', known(({ reply }) => reply.result(discovery()))],
      ['subscriptions/listen', (request) => streams.listen(request)],
      ['tasks/get', task],
      ['tasks/update', task],
      ['tasks/cancel', task],
    ]);
    this.#legacy = new Map([
      ...inBoth((request) => sessions.cancellable(request, calls.answer(request))),
      [
        'initialize',
        known(({ reply, message: { params } }) =>
          reply.result(initialization(params), { 'mcp-session-id': newSessionId(params.capabilities) }),
        ),
      ],
      ['ping', known(({ reply }) => reply.result({ text: '' }))],
      [
        'logging/setLevel',
        known((request) => sessions.setLevel(request).then(() => request.reply.result({ text: '' }))),
      ],
      ['resources/subscribe', (request) => sessionStreams.subscribe(request)],
      ['resources/unsubscribe', (request) => sessionStreams.unsubscribe(request)],
    ]);
  }

  /** Undefined for a message that is not a request which the gateway serves. */
  find({ id, method, modern }: Message): Serve | undefined {
    return id === undefined ? undefined : (modern ? this.#modern : this.#legacy).get(method);
  }

  /** Notifications, a client's responses to questions, and requests that are not served. */
  async serveOther(request: McpRequest): Promise<void> {
    await this.gatekeeper.recognize(request);
    const { id, method, modern, response } = request.message;
    if (response) await this.sessions.takeResponse(request);
    else if (id !== undefined) throw new McpError(modern ? 404 : 200, ErrorCode.methodNotFound, 'Method not found.');
    else if (!method.startsWith('notifications/'))
      throw new McpError(400, ErrorCode.invalidRequest, 'A request needs an id.');
    else if (method === 'notifications/cancelled') await this.sessions.cancel(request);
    request.reply.accepted();
  }
}
