import { setImmediate } from 'node:timers/promises';
import { Code, RpcError } from '#rpc';

const DEFAULT_PAGE_SIZE = 100;
const MAX_PAGE_SIZE = 5000;
const SLICE_MS = 1;

export interface PageRequest {
  readonly pageSize: number;
  readonly pageToken: string;
}

export function pageSizeOf({ pageSize }: PageRequest): number {
  return Math.min(pageSize || DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE);
}

/** Hands out items, and lets calls be decided after each millisecond of work on them. */
export async function* paced<T>(items: Iterable<T>): AsyncGenerator<T> {
  let since = performance.now();
  for (const item of items) {
    yield item;
    if (performance.now() - since < SLICE_MS) continue;
    await setImmediate();
    since = performance.now();
  }
}

/** One page of the rows of clients, whose names are in order. A token names the client and row to go on from. */
export async function pageByClient<Row>(
  clients: readonly string[],
  rowsOf: (client: string) => readonly Row[],
  request: PageRequest,
): Promise<{ rows: Row[]; nextPageToken?: string }> {
  const [, skip = '0', from = ''] = /^(\d{1,9}) (.+)$/.exec(request.pageToken) ?? [];
  if (request.pageToken && !from)
    throw new RpcError(Code.INVALID_ARGUMENT, 'The page token is not one that the bus gave.');
  const rows: Row[] = [];
  for await (const client of paced(clients.filter((name) => name >= from))) {
    const own = rowsOf(client);
    const start = client === from ? Number(skip) : 0;
    const end = start + pageSizeOf(request) - rows.length;
    rows.push(...own.slice(start, end));
    if (own.length > end) return { rows, nextPageToken: `${end} ${client}` };
  }
  return { rows };
}
