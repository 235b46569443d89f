import { columnsOf, type Transaction } from '../store/transaction.ts';
import type { Claim } from './claim.ts';

export type State = 'running' | 'done' | 'failed' | 'unknown' | 'released';

export interface EarlierCall {
  readonly decision: string;
  readonly fingerprint: string;
  readonly callerKey: string | null;
  readonly capabilityKey: string | null;
  readonly state: State;
  readonly deliveredAtMs: number;
  readonly replayOf: string | null;
  readonly resendOf: string | null;
  readonly approval: string | null;
  readonly terms: string | null;
}

/** The latest call that is not released, for each value of a column. `$2` bounds its age. */
const latestBy = (column: string, isCurrent: string): string => `
  SELECT found.* FROM unnest($1::text[]) AS wanted, LATERAL (
    SELECT decision, fingerprint, caller_key AS "callerKey", capability_key AS "capabilityKey", state, approval, terms,
      delivered_at_ms AS "deliveredAtMs", replay_of AS "replayOf", resend_of AS "resendOf"
    FROM admissions WHERE ${column} = wanted AND state <> 'released' AND (state = 'running' OR ${isCurrent})
    ORDER BY turn DESC LIMIT 1
  ) AS found`;

const LOOKUPS = {
  fingerprint: latestBy('fingerprint', 'admitted_at > $2'),
  callerKey: latestBy('caller_key', 'keys_until > $2'),
  capabilityKey: latestBy('capability_key', 'keys_until > $2'),
};
const NAMES = Object.keys(LOOKUPS) as (keyof typeof LOOKUPS)[];

/** The calls that the claims of one batch may be retries of. Needs the `writes` lock. */
export class EarlierCalls {
  readonly #latest = new Map<string | null, EarlierCall>();

  async load(tx: Transaction, claims: readonly Claim[], now: Date, retryWindowMs: number): Promise<void> {
    const lookups = NAMES.map(async (name) => {
      const wanted = [...new Set(columnsOf(claims, name)[0])].filter(Boolean);
      if (wanted.length === 0) return;
      const bound = name === 'fingerprint' ? new Date(now.getTime() - retryWindowMs) : now;
      for (const call of await tx.read<EarlierCall>(LOOKUPS[name], [wanted, bound])) this.#latest.set(call[name], call);
    });
    await Promise.all(lookups);
  }

  add(call: EarlierCall): void {
    for (const name of NAMES) if (call[name]) this.#latest.set(call[name], call);
  }

  /** The call that this claim is a retry of, or whose key it reuses. */
  retriedBy(claim: Claim): EarlierCall | undefined {
    const byKey = [this.#latest.get(claim.callerKey), this.#latest.get(claim.capabilityKey)].filter((call) => !!call);
    if (byKey.length > 0) return byKey.find((call) => call.fingerprint !== claim.fingerprint) ?? byKey[0];

    const identical = this.#latest.get(claim.fingerprint);
    if (!identical) return undefined;
    // Two keys say that two calls are meant, but a fresh key is no way around an outcome that nobody knows.
    if (claim.callerKey && identical.callerKey) return identical.state === 'unknown' ? identical : undefined;
    const wasDelivered = identical.deliveredAtMs > 0 && identical.deliveredAtMs <= claim.admission.receivedAtMs;
    return identical.state === 'done' && wasDelivered ? undefined : identical;
  }
}
