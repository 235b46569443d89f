import { LRUCache } from 'lru-cache';
import { ExpressionError } from './errors.ts';
import { spend } from './meter.ts';

const FIELD = /YYYY|MM|DD/g;
const RFC_3339 = /^(\d{4}-\d\d-\d\d)T\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$/i;
const STEPS_A_ZONE = 200;
const STEPS_A_DATE = 30;

const clocks = new LRUCache<string, Intl.DateTimeFormat>({
  max: 100,
  memoMethod: (timeZone) => new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }),
});

/** The moment at which a clock in UTC shows what a clock in the zone shows at `time`. */
export function inZone(time: Date, zone: string): Date {
  spend(STEPS_A_ZONE);
  const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(clockOf(zone).format(time)) ?? [];
  return new Date(time.getTime() + Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000);
}

export function clockOf(zone: string): Intl.DateTimeFormat {
  try {
    return clocks.memo(zone);
  } catch (cause) {
    throw new ExpressionError('a time zone is unknown; use a name such as Europe/Paris', { cause });
  }
}

/** `HH:MM`, which sorts as times do. */
export function timeOfDay(time: Date, zone: string): string {
  return inZone(time, zone).toISOString().slice(11, 16);
}

export function parseTimestamp(text: string): Date {
  const day = RFC_3339.exec(text)?.[1];
  const time = new Date(day && isDay(day) ? text : NaN);
  if (Number.isNaN(time.getTime())) throw new ExpressionError('a text is not a time such as 2026-09-30T12:00:00Z');
  return time;
}

/** Reads a date laid out like `DD/MM/YYYY`, as `YYYY-MM-DD`. No date gives null. */
export function isoDate(text: string | null, layout: string): string | null {
  if (!text) return null;
  const read = (field: string): string => text.slice(layout.indexOf(field), layout.indexOf(field) + field.length);
  const day = `${read('YYYY')}-${read('MM')}-${read('DD')}`;
  if (!isDay(day) || formatDate(day, layout) !== text) throw new ExpressionError('a date does not fit its layout');
  return day;
}

/** Writes `YYYY-MM-DD` in a layout like `DD/MM/YYYY`. */
export function formatDate(day: string, layout: string): string {
  if (!isDay(day)) throw new ExpressionError('a text is not a date such as 2026-09-30');
  return layout.replace(FIELD, (field) => day.slice('YYYY-MM-DD'.indexOf(field)).slice(0, field.length));
}

function isDay(day: string): boolean {
  spend(STEPS_A_DATE);
  return /^\d{4}-\d\d-\d\d$/.test(day) && new Date(day).toJSON()?.startsWith(day) === true;
}
