import { durationMs } from '#documents';
import { UsageError } from '../command.ts';

/** Records are in UTC, so this is too, wherever the command runs. */
const TIME_WITH_NO_ZONE = /[T ][\d:.]+$/;

export interface PeriodOptions {
  since?: string;
  until?: string;
}

/** Reads `--since` and `--until`, each a time or how long ago. */
export function periodOf({ since, until }: PeriodOptions): PeriodOptions {
  return { since: isoTime(since, '--since'), until: isoTime(until, '--until') };
}

function isoTime(text: string | undefined, option: string): string | undefined {
  if (text === undefined) return undefined;
  const time = new Date(
    /^\d{4}-\d\d-\d\d/.test(text) ? text.replace(TIME_WITH_NO_ZONE, '$&Z') : Date.now() - durationMs(text),
  );
  if (!Number.isNaN(time.getTime())) return time.toISOString();
  throw new UsageError(`${option} must be a time such as 2027-01-31T09:00Z, or how long ago, such as 15m or 7d.`);
}
