import type { ReactNode } from 'react';

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

/** In the reader's own time zone, with UTC as its tooltip. */
export function Time({ children }: { children: string }): ReactNode {
  return (
    children && (
      <time dateTime={children} title={children}>
        {MOMENT.format(new Date(children))}
      </time>
    )
  );
}

/** To the whole minute, so that a request is the same from one drawing to the next. */
export function ago(ms: number): string {
  return new Date(Math.floor((Date.now() - ms) / MINUTE_MS) * MINUTE_MS).toISOString();
}

/** The ISO form of what a date-and-time field holds. */
export function isoOf(local: string): string {
  return local && new Date(local).toISOString();
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Number(ms.toFixed(ms < 10 ? 1 : 0))} ms` : `${Number((ms / 1000).toFixed(1))} s`;
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString()} ${count === 1 ? one : many}`;
}
