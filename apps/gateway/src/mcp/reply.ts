import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { McpError } from './errors.ts';
import type { RequestId } from './message.ts';

/** Members of a result, without its braces: text that the gateway writes, then bytes that it passes on unread. */
export interface Members {
  readonly text: string;
  readonly bytes?: Uint8Array;
}

/** Below this size, one copy is cheaper than a write in three parts. */
const COPY_BELOW_BYTES = 8192;

/** The way back to the caller of one request. */
export class Reply {
  id: RequestId | undefined;
  modern = false;

  constructor(readonly response: ServerResponse) {}

  /** The caller has hung up. */
  get abandoned(): boolean {
    return this.response.destroyed || this.response.socket?.writable === false;
  }

  result({ text, bytes }: Members): void {
    const own = this.modern ? `"resultType":"complete"${text && ','}${text}` : text;
    const head = `{"jsonrpc":"2.0","id":${JSON.stringify(this.id)},"result":{${own}${own && bytes ? ',' : ''}`;
    if (!bytes) return this.#send(200, `${head}}}`);
    if (bytes.length < COPY_BELOW_BYTES) {
      return this.#send(200, `${head}${Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString()}}}`);
    }
    this.#writeHead(200, Buffer.byteLength(head) + bytes.length + 2);
    this.response.cork();
    this.response.write(head);
    this.response.write(bytes);
    this.response.end('}}');
  }

  error({ status, code, message, extra: { data, headers } }: McpError): void {
    // A body that is still coming is not worth reading only to keep the connection.
    const all = this.response.req.complete ? headers : { ...headers, connection: 'close' };
    this.#send(status, JSON.stringify({ jsonrpc: '2.0', id: this.id ?? null, error: { code, message, data } }), all);
  }

  /** For a notification. */
  accepted(): void {
    this.response.writeHead(202, { 'content-length': 0 }).end();
  }

  #send(status: number, body: string, headers?: OutgoingHttpHeaders): void {
    this.#writeHead(status, Buffer.byteLength(body), headers);
    this.response.end(body);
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
