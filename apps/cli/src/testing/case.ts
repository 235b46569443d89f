import type { Capability } from '#documents';

export type Example = Capability['examples'][number];

export interface Verdict {
  status: 'passed' | 'failed' | 'skipped';
  /** Why it did not pass. */
  reason?: string;
}

export const verdictOf = (problem: string | undefined): Verdict =>
  problem === undefined ? { status: 'passed' } : { status: 'failed', reason: problem };
