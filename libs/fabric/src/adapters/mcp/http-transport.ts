import { setTimeout as sleep } from 'node:timers/promises';
import { Cancellation } from '#rpc';
import type { HttpOrigin } from '../../http/origin.ts';
import { checkStatus, type HttpHead, type HttpResponse } from '../../http/response.ts';
import type { Attempt } from '../adapter.ts';
import { BackendFailure } from '../failure.ts';
import { EventStream, isEventStream } from './event-stream.ts';
import { type Hear, isReply, NotUnderstood, type Outgoing, type Reply, type Transport } from './messages.ts';
import { readMessage } from './read-message.ts';

/** How long a stream may stay open after its response, before its connection is given up. */
const LINGER_MS = 1000;
const MIN_RETRY_MS = 100;

/** Streamable HTTP, in either era. */
export class HttpTransport implements Transport {
  readonly hangsUp = true;
  readonly lost = new Promise<void>(() => {});
  version: string | undefined;
  #sessionId: string | undefined;
  readonly #path: string;

  constructor(
    private readonly origin: HttpOrigin,
    private readonly maxBytes: number,
  ) {
    this.#path = origin.pathname + origin.search;
  }

  get isNamed(): boolean {
    return this.#sessionId !== undefined;
  }

  request({ id, text, headers }: Outgoing, attempt: Attempt, hear: Hear): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const own = partOf(attempt);
      let events: EventStream | undefined;
      let linger: NodeJS.Timeout | undefined;
      const stream = (): EventStream =>
        (events ??= new EventStream(this.maxBytes, (message) => {
          if (!isReply(message)) return hear(message);
          if (message.id !== id) return;
          linger ??= setTimeout(() => own.cancellation.cancel(), LINGER_MS);
          resolve(message);
        }));
      const listen = (head: HttpHead): ((chunk: Buffer) => void) | undefined => {
        this.#noteSession(head);
        if (!isEventStream(head)) return undefined;
        return (chunk) => {
          if (!linger) attempt.count(chunk.length);
          stream().feed(chunk);
        };
      };
      const exchange = async (): Promise<void> => {
        const request = { method: 'POST', path: this.#path, headers: this.#headers(headers), body: text, listen };
        const response = await this.origin.send(request, own);
        this.#noteSession(response);
        if (!isEventStream(response)) return resolve(replyIn(response, id));
        if (response.body.length > 0) stream().feed(response.body);
        // A server may end the stream early, and have the response fetched from the last event on.
        while (!linger && events?.lastId) await this.#resume(events, listen, own);
        if (!linger) throw BackendFailure.lost(true);
      };
      void exchange()
        .catch(reject)
        .finally(() => clearTimeout(linger));
    });
  }

  async tell(body: string, attempt: Attempt): Promise<void> {
    checkStatus(await this.origin.send({ method: 'POST', path: this.#path, headers: this.#headers(), body }, attempt));
  }

  listen(attempt: Attempt, hear: Hear, ended: () => void): Promise<void> {
    return new Promise((resolve, reject) => {
      const events = new EventStream(this.maxBytes, hear);
      const listen = (head: HttpHead): ((chunk: Buffer) => void) => {
        resolve();
        return isEventStream(head) ? (chunk) => events.feed(chunk) : () => {};
      };
      const request = { method: 'GET', path: this.#path, headers: this.#getHeaders(), listen };
      // 405 is how a server says that it has nothing to tell, now or later.
      this.origin.send(request, attempt).then(
        ({ status }) => (status === 405 ? resolve() : (resolve(), ended())),
        (error: unknown) => (reject(error), ended()),
      );
    });
  }

  async close(attempt: Attempt): Promise<void> {
    if (this.isNamed)
      await this.origin.send({ method: 'DELETE', path: this.#path, headers: this.#getHeaders() }, attempt);
  }

  async #resume(
    events: EventStream,
    listen: (head: HttpHead) => ((chunk: Buffer) => void) | undefined,
    attempt: Attempt,
  ): Promise<void> {
    const headers = { ...this.#getHeaders(), 'last-event-id': events.lastId ?? '' };
    events.reset();
    try {
      await sleep(Math.max(events.retryMs, MIN_RETRY_MS), undefined, { signal: attempt.cancellation.signal });
      const response = await this.origin.send({ method: 'GET', path: this.#path, headers, listen }, attempt);
      if (!isEventStream(response)) throw new Error(`Resuming the stream was answered with HTTP ${response.status}.`);
    } catch (error) {
      throw error instanceof BackendFailure && error.kind === 'bad_answer' ? error : BackendFailure.lost(true, error);
    }
  }

  #noteSession({ headers }: HttpHead): void {
    const id = headers['mcp-session-id'];
    if (this.version === undefined && typeof id === 'string') this.#sessionId = id;
  }

  #headers(extra?: Record<string, string>): Record<string, string> {
    const headers = this.#getHeaders();
    headers.accept = 'application/json, text/event-stream';
    headers['content-type'] = 'application/json';
    return Object.assign(headers, extra);
  }

  #getHeaders(): Record<string, string> {
    const headers: Record<string, string> = { accept: 'text/event-stream' };
    if (this.version) headers['mcp-protocol-version'] = this.version;
    if (this.#sessionId) headers['mcp-session-id'] = this.#sessionId;
    return headers;
  }
}

/** The same attempt, but one that can be cancelled without cancelling the rest of the call. */
function partOf(attempt: Attempt): Attempt {
  const cancellation = new Cancellation();
  attempt.cancellation.onCancel(() => cancellation.cancel());
  const { credential, deadlineMs } = attempt;
  return { credential, deadlineMs, cancellation, count: (bytes) => attempt.count(bytes) };
}

function replyIn(response: HttpResponse, id: number): Reply {
  checkStatus(response);
  const { status, body } = response;
  const message = readMessage(body);
  if (status >= 300) return { status, error: message?.error?.message ? message.error : { message: `HTTP ${status}` } };
  if (message && isReply(message) && (message.id === id || message.error)) return message;
  throw new NotUnderstood(`a POST got HTTP ${status} with no response in it`);
}
