import { durationMs, type Journey } from '#documents';
import { compileExpression } from '#expressions';

type Guardrail<Name extends keyof Journey['guardrails']> = NonNullable<Journey['guardrails'][Name]>;

const MINUTE_MS = 60_000;
const DAY_MINUTES = 24 * 60;

/** When the contact that fills the cap leaves the window; undefined if there is room now. */
export function cappedUntil(
  { max, per }: Guardrail<'contacts'>,
  contactedAtMs: readonly number[],
  nowMs: number,
): number | undefined {
  const untilMs = (contactedAtMs.toSorted((a, b) => b - a)[max - 1] ?? -Infinity) + durationMs(per);
  return untilMs > nowMs ? untilMs : undefined;
}

/** When quiet hours end, if the clocks do not change before; undefined outside them. */
export function quietUntil({ from, to, zone }: Guardrail<'quietHours'>, nowMs: number): number | undefined {
  const left = minutesBetween(
    compileExpression('timeOfDay(now, zone)').evaluate({ now: new Date(nowMs), zone }) as string,
    to,
  );
  return left > 0 && left <= minutesBetween(from, to) ? nowMs - (nowMs % MINUTE_MS) + left * MINUTE_MS : undefined;
}

function minutesBetween(earlier: string, later: string): number {
  const minutesOf = (time: string): number => Number(time.slice(0, 2)) * 60 + Number(time.slice(3));
  return (minutesOf(later) - minutesOf(earlier) + DAY_MINUTES) % DAY_MINUTES;
}
