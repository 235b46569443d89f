import { Cancellation } from '#rpc';
import type { HttpOrigin } from '../../http/origin.ts';
import { checkStatus, type HttpHead, type HttpResponse } from '../../http/response.ts';
import type { Attempt } from '../adapter.ts';
import { BackendFailure, beforeSending } from '../failure.ts';
import { openEnded } from '../own-attempt.ts';
import { EventStream, isEventStream } from './event-stream.ts';
import { type Hear, NotUnderstood, type Outgoing, type Reply, type Transport } from './messages.ts';
import { Switchboard } from './switchboard.ts';

/** HTTP with SSE, of revision 2024-11-05: one stream brings every message, and first says where to post. */
export class SseTransport implements Transport {
  readonly hangsUp = false;
  readonly isNamed = true;
  readonly lost: Promise<void>;
  version: string | undefined;
  readonly #switchboard: Switchboard;
  readonly #closed = new Cancellation();
  #postPath: Promise<string> | undefined;

  constructor(
    private readonly origin: HttpOrigin,
    private readonly maxBytes: number,
    unheard: Hear,
  ) {
    this.#switchboard = new Switchboard(unheard);
    this.lost = new Promise((resolve) => this.#closed.onCancel(resolve));
  }

  async request({ id, text }: Outgoing, attempt: Attempt, hear: Hear): Promise<Reply> {
    const path = await beforeSending((this.#postPath ??= this.#open(attempt)), attempt.cancellation);
    if (this.#closed.cancelled) throw BackendFailure.lost(false);
    const reply = this.#switchboard.expect(id, attempt, hear);
    this.#post(path, text, attempt).then(
      ({ status }) => status >= 300 && this.#switchboard.route({ id, status, error: { message: `HTTP ${status}` } }, 0),
      (failure: unknown) => this.#switchboard.fail(id, failure),
    );
    return reply;
  }

  async tell(text: string, attempt: Attempt): Promise<void> {
    if (this.#postPath) await this.#post(await this.#postPath, text, attempt);
  }

  async listen(_: Attempt, hear: Hear, ended: () => void): Promise<void> {
    this.#switchboard.hearOthers = hear;
    this.#closed.onCancel(ended);
  }

  async close(): Promise<void> {
    this.#closed.cancel();
  }

  async #post(path: string, body: string, attempt: Attempt): Promise<HttpResponse> {
    const response = await this.origin.send(
      { method: 'POST', path, headers: { 'content-type': 'application/json' }, body },
      attempt,
    );
    checkStatus(response);
    return response;
  }

  #open({ credential }: Attempt): Promise<string> {
    return new Promise((resolve, reject) => {
      const { origin } = this;
      const events = new EventStream(this.maxBytes, (message, bytes) => this.#switchboard.route(message, bytes));
      events.onEndpoint = (reference) => {
        const path = origin.pathTo(reference);
        if (path) resolve(path);
        else reject(new NotUnderstood('its stream names an endpoint on another origin'));
      };
      const listen = (head: HttpHead): ((chunk: Buffer) => void) | undefined =>
        isEventStream(head) ? (chunk) => events.feed(chunk) : undefined;
      const request = {
        method: 'GET',
        path: origin.pathname + origin.search,
        headers: { accept: 'text/event-stream' },
        listen,
      };
      const end = (cause: unknown): void => {
        reject(cause);
        this.#closed.cancel();
        this.#switchboard.failAll(cause);
      };
      origin
        .send(request, openEnded(credential, this.#closed))
        .then(({ status }) => end(new NotUnderstood(`a GET got HTTP ${status}, and then ended`)), end);
    });
  }
}
