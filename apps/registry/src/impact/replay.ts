import { isJsonObject } from '#json';
import { decide, type Snapshot } from '#policy';
import type { CallRecord } from '#records';

export interface Shift {
  readonly client: string;
  readonly capability: string;
  readonly before: string;
  readonly after: string;
  calls: number;
  /** The decision id of the newest. */
  readonly example: string;
}

const OUTSIDE_THE_VIEW = ['forbidden', 'not_found', 'insufficient_scope'];

/**
 * Judges recorded calls without a change and with it. Holding two judgements together, and not one against the record,
 * leaves out what the change does not cause: outages, spent budgets, earlier changes.
 */
export class Tally {
  calls = 0;
  unjudged = 0;
  readonly #shifts = new Map<string, Shift>();

  constructor(private readonly snapshots: Record<'before' | 'after', Snapshot>) {}

  get shifts(): Shift[] {
    return [...this.#shifts.values()];
  }

  /** Give the newest first. */
  add(record: CallRecord): void {
    this.calls++;
    const [was, after] = [outcomeOf(this.snapshots.before, record), outcomeOf(this.snapshots.after, record)];
    const before = was ?? record.outcome;
    if (!after) this.unjudged++;
    if (!after || before === after) return;
    const { client, capability, decision } = record;
    const key = JSON.stringify([client, capability, before, after]);
    if (!this.#shifts.has(key))
      this.#shifts.set(key, { client, capability, before, after, calls: 0, example: decision });
    this.#shifts.get(key)!.calls++;
  }
}

/** Nothing, if the record lacks what the rules read. Whether a caller sees a capability can be told from any record. */
function outcomeOf(snapshot: Snapshot, record: CallRecord): string | undefined {
  const { client, capability, user, groups = [], scopes = [], senderConstrained = false, facts = {} } = record;
  const args = isJsonObject(record.arguments) ? record.arguments : undefined;
  const answer = decide(snapshot, {
    client,
    capability,
    user: user === null ? null : { name: user, groups: [...groups] },
    scopes: [...scopes],
    senderConstrained,
    args: args ?? {},
    facts,
    nowMs: Date.parse(record.time),
  });
  if (OUTSIDE_THE_VIEW.includes(answer.outcome)) return answer.outcome;
  if (!args || answer.outcome === 'unavailable') return undefined;
  return answer.outcome === 'allow' && answer.approvals.length > 0 ? 'approval_required' : answer.outcome;
}
