import { Code, RpcError } from '#rpc';

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

export function isUuid(text: string): boolean {
  return UUID.test(text);
}

/** A name as a column can hold it: PostgreSQL takes no NUL, and an index no long value. */
export function storable(name: string | null | undefined, maxLength = 256): string {
  return (name ?? '').slice(0, maxLength).toWellFormed().replaceAll('\0', '\ufffd');
}

/** Reads a time that a request may have left out. */
export function timeOf(text: string, name: string): Date | undefined {
  if (text === '') return undefined;
  const time = new Date(text);
  if (/^[12]\d{3}-\d\d-\d\d/.test(text) && !Number.isNaN(time.getTime())) return time;
  throw new RpcError(Code.INVALID_ARGUMENT, `"${name}" must be a time in ISO form, such as 2027-01-31T09:00:00Z.`);
}

export function pageSizeOf({ pageSize }: { pageSize: number }): number {
  return Math.min(pageSize || 100, 10_000);
}

export function badPageToken(): RpcError {
  return new RpcError(Code.INVALID_ARGUMENT, 'The page token is not one that this list gave.');
}

/** A message as a handler gives it. */
export type Plain<Message> = Omit<Message, '$typeName' | '$unknown'>;

/** For a list in the order of its ids, newest first, whose page token is the last id shown. */
export function idAfter({ pageToken }: { pageToken: string }): { lt?: string } {
  if (pageToken && !isUuid(pageToken)) throw badPageToken();
  return { lt: pageToken || undefined };
}

export function within(domains: 'all' | string[]): { in?: string[] } {
  return domains === 'all' ? {} : { in: domains };
}

/** For a list whose page token is the number of rows already shown. */
export function offsetOf({ pageToken }: { pageToken: string }): number {
  if (!/^\d{0,9}$/.test(pageToken)) throw badPageToken();
  return Number(pageToken);
}

export function ago(ms: number): Date {
  return new Date(Date.now() - ms);
}

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
