export interface Finding {
  readonly check: string;
  readonly status: 'ok' | 'warning' | 'failed';
  readonly detail: string;
  readonly fix?: string;
}

export const ok = (check: string, detail: string): Finding => ({ check, status: 'ok', detail });
export const warning = (check: string, detail: string, fix: string): Finding => ({
  check,
  status: 'warning',
  detail,
  fix,
});
export const failed = (check: string, detail: string, fix: string): Finding => ({
  check,
  status: 'failed',
  detail,
  fix,
});

/** Turns the error of a check into its finding. */
export function orFailed(check: string, fix: string): (error: Error) => Finding[] {
  return (error) => [failed(check, (error.cause instanceof Error ? error.cause : error).message, fix)];
}

/** Permits and proofs of possession live for seconds. */
const MAX_SKEW_MS = 3000;

/** `theirsMs` was read from another clock between `askedAtMs` and now. */
export function clockOf(other: string, theirsMs: number, askedAtMs: number): Finding {
  const check = `clock of ${other}`;
  const skewMs = Math.max(askedAtMs - theirsMs, theirsMs - Date.now(), 0);
  if (skewMs <= MAX_SKEW_MS) return ok(check, 'agrees with this machine');
  return failed(check, `${Math.round(skewMs / 1000)} seconds from this machine's`, 'Run NTP on both.');
}
