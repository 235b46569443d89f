export interface PageRequest {
  readonly pageSize: number;
  readonly pageToken: string;
}

export interface Page<Item> {
  readonly items: Item[];
  readonly nextPageToken: string;
  readonly total: number;
}

export function pageSizeOf({ pageSize }: PageRequest): number {
  return Math.min(pageSize || 50, 1000);
}

/** A page in the order of ids. The token is the next id, so a change between pages repeats and skips nothing else. */
export function pageOf<Item extends { id: string }>(all: readonly Item[], request: PageRequest): Page<Item> {
  const size = pageSizeOf(request);
  const rest = all.filter(({ id }) => id >= request.pageToken).sort((a, b) => (a.id < b.id ? -1 : 1));
  return { items: rest.slice(0, size), nextPageToken: rest[size]?.id ?? '', total: all.length };
}
