const SECOND = 1000;
const UNITS: [spelling: RegExp, ms: number][] = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, SECOND],
  // A capital M could be a month.
  [/^(m|mins?|minutes?)$/, 60 * SECOND],
  [/^(h|hrs?|hours?)$/, 3600 * SECOND],
  [/^(d|days?)$/, 86_400 * SECOND],
  [/^(w|weeks?)$/, 7 * 86_400 * SECOND],
];
const PART = /(\d+(?:\.\d+)?) ?([a-zA-Z]+) ?/gy;
const RATE = /^(\d+)(?: ?\/ ?| per )(.+)$/;

export interface Rate {
  calls: number;
  perMs: number;
}

function unitMs(unit: string): number {
  const spelt = unit === 'M' ? unit : unit.toLowerCase();
  return UNITS.find(([spelling]) => spelling.test(spelt))?.[1] ?? NaN;
}

/** The length of `500ms`, `10 s`, `1h30m` or `90 days`; NaN for any other text. */
export function durationMs(text: string): number {
  const parts = [...text.matchAll(PART)];
  if (parts.length === 0 || parts.map(([whole]) => whole).join('') !== text) return NaN;
  return Math.round(parts.reduce((sum, [, count, unit]) => sum + Number(count) * unitMs(unit!), 0));
}

/** Reads `100/s`, `20 per minute` or `5/10m`. Both members are NaN for any other text. */
export function parseRate(text: string): Rate {
  const [, calls, period = ''] = RATE.exec(text) ?? [];
  const perMs = durationMs(/^\d/.test(period) ? period : `1${period}`);
  return perMs > 0 ? { calls: Number(calls), perMs } : { calls: NaN, perMs: NaN };
}
