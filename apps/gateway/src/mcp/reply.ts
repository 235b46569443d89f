import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import { Cancellation } from '#rpc';
import { McpError } from './errors.ts';
import type { RequestId } from './message.ts';

/** Members of a result, without its braces: text that the gateway writes, then bytes that it passes on unread. */
export interface Members {
  readonly text: string;
  readonly bytes?: Uint8Array | undefined;
  /** Where it is not `complete`. */
  readonly resultType?: 'input_required' | 'task' | undefined;
}

/** When an answer was handed to a caller who was still there; 0 if it was not. */
export type Delivery = () => Promise<number>;

/** Below this size, one copy is cheaper than a write in three parts. */
const COPY_BELOW_BYTES = 8192;
/** Proxies close a stream that is silent for a minute. */
const KEEP_ALIVE_MS = 25_000;
/** A caller who is this far behind in reading a stream is cut off. */
const MAX_UNREAD_BYTES = 32 * 2 ** 20;
const STREAM_HEADERS = { 'content-type': 'text/event-stream', 'cache-control': 'no-store', 'x-accel-buffering': 'no' };

/** The way back to the caller of one request: JSON, or a stream of events once there is more to say than the answer. */
export class Reply {
  id: RequestId | undefined;
  modern = false;
  /** How a call ended, for the metrics. */
  outcome = '';
  #hangUp: Cancellation | undefined;
  #streaming = false;

  constructor(readonly response: ServerResponse) {}

  /** Nothing more can reach the caller. */
  get isOver(): boolean {
    return this.response.writableEnded || this.response.destroyed || this.response.socket?.writable === false;
  }

  /** Cancelled if the caller gives up before the answer. */
  get hangUp(): Cancellation {
    if (this.#hangUp) return this.#hangUp;
    const hangUp = (this.#hangUp = new Cancellation());
    if (this.isOver) hangUp.cancel();
    else this.response.on('close', () => this.response.writableEnded || hangUp.cancel());
    return hangUp;
  }

  onClose(listener: () => void): void {
    if (this.isOver) listener();
    else this.response.setMaxListeners(0).once('close', listener);
  }

  send(answer: Members | McpError): void {
    if (answer instanceof McpError) this.error(answer);
    else this.result(answer);
  }

  deliver(answer: Members | McpError): Delivery {
    const sentAtMs = this.isOver ? 0 : Date.now();
    this.send(answer);
    // An answer too large for the socket's buffer is delivered only when the last of it has left.
    return async () => {
      if (sentAtMs === 0 || this.response.writableFinished) return sentAtMs;
      return finished(this.response).then(
        () => sentAtMs,
        () => 0,
      );
    };
  }

  result({ text, bytes, resultType }: Members, headers?: OutgoingHttpHeaders): void {
    const own = this.modern ? `"resultType":"${resultType ?? 'complete'}"${text && ','}${text}` : text;
    const head = `{"jsonrpc":"2.0","id":${JSON.stringify(this.id)},"result":{${own}${own && bytes ? ',' : ''}`;
    if (!bytes) return this.#send(200, `${head}}}`, headers);
    if (bytes.length < COPY_BELOW_BYTES || this.#streaming) return this.#send(200, `${head}${textOf(bytes)}}}`);
    if (this.response.writableEnded) return;
    this.#writeHead(200, Buffer.byteLength(head) + bytes.length + 2);
    this.response.cork();
    this.response.write(head);
    this.response.write(bytes);
    this.response.end('}}');
  }

  error({ status, code, message, extra: { data, headers } }: McpError): void {
    // A body that is still coming is not worth reading only to keep the connection.
    const { complete, method } = this.response.req;
    const all = complete || method === 'GET' ? headers : { ...headers, connection: 'close' };
    this.#send(status, JSON.stringify({ jsonrpc: '2.0', id: this.id ?? null, error: { code, message, data } }), all);
  }

  /** For a notification. */
  accepted(): void {
    this.response.writeHead(202, { 'content-length': 0 }).end();
  }

  openStream(): void {
    if (this.#streaming || this.isOver) return;
    this.#streaming = true;
    this.response.writeHead(200, STREAM_HEADERS).flushHeaders();
    const timer = setInterval(() => this.isOver || this.response.write(':\n\n'), KEEP_ALIVE_MS).unref();
    this.onClose(() => clearInterval(timer));
  }

  /** Sends a notification or a question ahead of the answer. */
  tell(messageJson: string): void {
    this.openStream();
    if (this.response.writableLength > MAX_UNREAD_BYTES) this.response.destroy();
    if (!this.isOver) this.response.write(eventOf(messageJson));
  }

  /** Ends without an answer, as a cancelled request and a closed stream do. */
  drop(): void {
    if (this.isOver) return;
    const { hangUp } = this;
    this.openStream();
    this.response.end();
    hangUp.cancel();
  }

  #send(status: number, body: string, headers?: OutgoingHttpHeaders): void {
    if (this.response.writableEnded) return;
    if (!this.#streaming) this.#writeHead(status, Buffer.byteLength(body), headers);
    this.response.end(this.#streaming ? eventOf(body) : body);
  }

  #writeHead(status: number, length: number, headers?: OutgoingHttpHeaders): void {
    this.response.writeHead(status, {
      'content-type': 'application/json',
      'content-length': length,
      'cache-control': 'no-store',
      ...headers,
    });
  }
}

export function membersOf(result: object, resultType?: Members['resultType']): Members {
  return { text: JSON.stringify(result).slice(1, -1), resultType };
}

export function textOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
}

/** In JSON a raw line break is only white space, and in an event it would end the data. */
function eventOf(json: string): string {
  return `event: message\ndata: ${json.replace(/[\r\n]/g, ' ')}\n\n`;
}
