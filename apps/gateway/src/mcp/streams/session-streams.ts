import { Injectable } from '@nestjs/common';
import { Cancellation } from '#rpc';
import { ErrorCode, McpError } from '../errors.ts';
import { Gatekeeper } from '../gatekeeper.ts';
import { Replicas, type Topic } from '../replicas.ts';
import type { McpRequest } from '../request.ts';
import { sessionIdOf, sessionKeyOf } from '../sessions.ts';
import { type Listener, Streams } from './streams.ts';
import { Subscriptions } from './subscriptions.ts';

/** A subscription ends when its session is twice in a row found to have no stream. */
const LOOK_FOR_STREAM_MS = 60_000;

/** The GET stream of a session, and its subscriptions, which may each be held by another replica. */
@Injectable()
export class SessionStreams {
  readonly #listeners = new Map<string, Listener>();
  readonly #subscribed = new Map<string, Cancellation>();
  /** Without a URI, it only asks whether the session has a stream. */
  readonly #updates: Topic<{ session: string; uri?: string }, true>;
  readonly #endings: Topic<{ key: string }, true>;

  constructor(
    replicas: Replicas,
    private readonly gatekeeper: Gatekeeper,
    private readonly streams: Streams,
    private readonly subscriptions: Subscriptions,
  ) {
    this.#updates = replicas.topic('update', async ({ session, uri }) => {
      const listener = this.#listeners.get(session);
      if (listener && uri !== undefined && (await subscriptions.maySee(listener.caller, uri))) {
        notify(listener, 'resources/updated', { uri });
      }
      return listener && true;
    });
    this.#endings = replicas.topic('unsubscription', ({ key }) => {
      const subscription = this.#subscribed.get(key);
      subscription?.cancel();
      return subscription && true;
    });
  }

  async open(listener: Listener): Promise<void> {
    const until = await this.streams.open(listener, (kind) => notify(listener, `${kind}/list_changed`));
    listener.reply.openStream();
    if (!sessionIdOf(listener.http)) return;
    const session = sessionKeyOf(listener);
    this.#listeners.set(session, listener);
    until.onCancel(() => this.#listeners.get(session) === listener && this.#listeners.delete(session));
  }

  async subscribe(request: McpRequest): Promise<void> {
    const { session, uri, key } = await this.#end(request);
    const until = new Cancellation();
    this.#subscribed.get(key)?.cancel();
    this.#subscribed.set(key, until);
    let misses = 0;
    const look = async (): Promise<void> => {
      misses = (await this.#updates.ask({ session })) ? 0 : misses + 1;
      if (misses === 2) until.cancel();
    };
    const timer = setInterval(() => void look(), LOOK_FOR_STREAM_MS).unref();
    until.onCancel(() => (clearInterval(timer), this.#subscribed.delete(key)));
    try {
      const refusal = await this.subscriptions.open(
        request,
        uri,
        until,
        () => void this.#updates.ask({ session, uri }),
      );
      if (refusal) throw refusal;
    } catch (error) {
      until.cancel();
      throw error;
    }
    request.reply.result({ text: '' });
  }

  async unsubscribe(request: McpRequest): Promise<void> {
    await this.#end(request);
    request.reply.result({ text: '' });
  }

  /** Ends the session's subscription to the URI, wherever it is held. */
  async #end(request: McpRequest): Promise<{ session: string; uri: string; key: string }> {
    await this.gatekeeper.recognize(request);
    const { uri } = request.message.params;
    if (typeof uri !== 'string') throw new McpError(200, ErrorCode.invalidParams, 'params.uri must be a string.');
    const session = sessionKeyOf(request);
    const key = session + uri;
    await this.#endings.ask({ key });
    return { session, uri, key };
  }
}

function notify({ reply }: Listener, method: string, params?: object): void {
  reply.tell(JSON.stringify({ jsonrpc: '2.0', method: `notifications/${method}`, params }));
}
