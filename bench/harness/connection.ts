import { connect, type Socket } from 'node:net';

export interface HttpResponse {
  readonly status: number;
  readonly isEventStream: boolean;
  readonly body: string;
}

const SILENCE_MS = 60_000;
const LAST_CHUNK = '\r\n0\r\n\r\n';

/**
 * A keep-alive HTTP/1.1 connection that does as little as it can:
 * the load generator shares its cores with what it measures, and a general client costs as much as a bare relay.
 * Bodies are read as Latin-1, which is enough for the ASCII that the benchmark sends.
 */
export class Connection implements Disposable {
  readonly #socket: Socket;
  #waiting: PromiseWithResolvers<HttpResponse> | undefined;
  #head = '';
  #body = '';
  #tail = '';
  #length: number | undefined;

  constructor(url: URL) {
    this.#socket = connect({ host: url.hostname, port: Number(url.port), noDelay: true, timeout: SILENCE_MS });
    this.#socket.on('data', (chunk: Buffer) => this.#read(chunk.toString('latin1')));
    this.#socket.on('timeout', () => this.#socket.destroy(new Error('no answer')));
    this.#socket.on('error', (error) => this.#waiting?.reject(error));
    this.#socket.on('close', () => this.#waiting?.reject(new Error('the connection closed')));
  }

  send(request: string): Promise<HttpResponse> {
    if (this.#socket.destroyed) return Promise.reject(new Error('the connection closed'));
    this.#head = this.#body = this.#tail = '';
    this.#waiting = Promise.withResolvers();
    this.#socket.write(request);
    return this.#waiting.promise;
  }

  [Symbol.dispose](): void {
    this.#socket.destroy();
  }

  #read(text: string): void {
    this.#body += text;
    if (!this.#head && !this.#readHead()) return;
    if (this.#length === undefined) this.#tail = (this.#tail + text).slice(-LAST_CHUNK.length);
    if (this.#length === undefined ? this.#tail !== LAST_CHUNK : this.#body.length < this.#length) return;
    this.#waiting?.resolve({
      status: Number(this.#head.slice(9, 12)),
      isEventStream: this.#head.includes('text/event-stream'),
      body: this.#length === undefined ? joinChunks(this.#body) : this.#body,
    });
  }

  #readHead(): boolean {
    const end = this.#body.indexOf('\r\n\r\n');
    if (end < 0) return false;
    this.#head = this.#body.slice(0, end);
    this.#body = this.#body.slice(end + 4);
    const length = /\ncontent-length: *(\d+)/i.exec(this.#head)?.[1];
    this.#length = length === undefined ? undefined : Number(length);
    return true;
  }
}

function joinChunks(chunked: string): string {
  let body = '';
  for (let at = 0, size = 1; size > 0;) {
    const start = chunked.indexOf('\r\n', at) + 2;
    size = Number.parseInt(chunked.slice(at, start), 16);
    body += chunked.slice(start, start + size);
    at = start + size + 2;
  }
  return body;
}
