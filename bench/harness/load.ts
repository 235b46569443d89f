import { randomBytes } from 'node:crypto';
import { Connection, type HttpResponse } from './connection.ts';

/** One way to make a call, over and over. */
export interface Workload {
  readonly url: string;
  /** The headers of one connection. */
  readonly headers?: (connection: number) => Record<string, string>;
  /** Further header lines, each ended by CRLF, that differ for every request. */
  readonly freshHeaders?: (id: number) => string;
  /** The body. A right answer must contain the nonce. */
  readonly body: (id: number, nonce: string) => string;
  /** Default: a JSON-RPC result with this id that is no error and contains the nonce. */
  readonly verify?: (body: string, id: number, nonce: string) => boolean;
}

export interface Measurement {
  readonly calls: number;
  readonly perSecond: number;
  readonly p50Ms: number;
  readonly p99Ms: number;
  readonly errors: number;
  readonly firstError: string | undefined;
}

const SALT = randomBytes(4).toString('hex');
let lastId = 0;

/** Keeps one request in flight on each connection. Only verified answers count as calls. */
export async function load(workload: Workload, connections: number, seconds: number): Promise<Measurement> {
  const { body, freshHeaders, verify = isEcho } = workload;
  const url = new URL(workload.url);
  const latencies: number[] = [];
  const errors: string[] = [];
  const startedAt = performance.now();
  const endsAt = startedAt + seconds * 1000;

  const keepBusy = async (index: number): Promise<void> => {
    const head = requestHead(url, workload.headers?.(index));
    using connection = new Connection(url);
    while (performance.now() < endsAt) {
      const id = ++lastId;
      const nonce = `${SALT}-${id}-n`;
      const text = body(id, nonce);
      const request = `${head}${freshHeaders?.(id) ?? ''}content-length: ${Buffer.byteLength(text)}\r\n\r\n${text}`;
      const sentAt = performance.now();
      const response = await connection.send(request);
      const latency = performance.now() - sentAt;
      if (response.status === 200 && verify(messageIn(response), id, nonce)) latencies.push(latency);
      else errors.push(`${response.status} ${response.body.slice(0, 400)}`);
    }
  };
  await Promise.all(
    Array.from({ length: connections }, (_, index) => keepBusy(index).catch((error) => errors.push(String(error)))),
  );

  const sorted = Float64Array.from(latencies).sort();
  const percentile = (share: number): number => sorted[Math.ceil(sorted.length * share) - 1] ?? Number.NaN;
  const perSecond = sorted.length / ((performance.now() - startedAt) / 1000);
  return {
    calls: sorted.length,
    perSecond,
    p50Ms: percentile(0.5),
    p99Ms: percentile(0.99),
    errors: errors.length,
    firstError: errors[0],
  };
}

function requestHead(url: URL, own: Record<string, string> = {}): string {
  const headers = {
    host: url.host,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    ...own,
  };
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  return `POST ${url.pathname} HTTP/1.1\r\n${lines.join('')}`;
}

/** The body, or the last event of a stream. */
function messageIn({ body, isEventStream }: HttpResponse): string {
  return isEventStream ? body.slice(body.lastIndexOf('\ndata: ') + 7) : body;
}

function isEcho(body: string, id: number, nonce: string): boolean {
  const answer = JSON.parse(body) as { id?: number; result?: { isError?: boolean; content?: { text?: string }[] } };
  return answer.id === id && !answer.result?.isError && answer.result?.content?.[0]?.text?.includes(nonce) === true;
}
