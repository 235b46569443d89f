import { StringDecoder } from 'node:string_decoder';
import { createParser, type EventSourceParser } from 'eventsource-parser';
import type { HttpHead } from '../../http/response.ts';
import { BackendFailure } from '../failure.ts';
import type { Reply } from './messages.ts';
import { readMessage } from './read-message.ts';

export function isEventStream({ status, headers }: HttpHead): boolean {
  return status === 200 && String(headers['content-type']).toLowerCase().startsWith('text/event-stream');
}

/** Reads JSON-RPC messages from server-sent events, and keeps what is needed to resume them. */
export class EventStream {
  lastId: string | undefined;
  retryMs = 1000;
  onEndpoint: ((reference: string) => void) | undefined;
  readonly #decoder = new StringDecoder();
  readonly #parser: EventSourceParser;

  constructor(maxBytes: number, receive: (message: Reply, bytes: number) => void) {
    this.#parser = createParser({
      maxBufferSize: maxBytes,
      onId: (id) => (this.lastId = id),
      onRetry: (ms) => (this.retryMs = ms),
      onError: ({ type }) => {
        if (type === 'max-buffer-size-exceeded') throw BackendFailure.tooLarge(maxBytes);
      },
      onEvent: ({ event, data }) => {
        if (event === 'endpoint') return this.onEndpoint?.(data);
        const message = data ? readMessage(Buffer.from(data)) : undefined;
        if (message) receive(message, data.length);
      },
    });
  }

  feed(chunk: Buffer): void {
    this.#parser.feed(this.#decoder.write(chunk));
  }

  /** Drops half an event, before the stream is opened again. */
  reset(): void {
    this.#decoder.end();
    this.#parser.reset();
  }
}
