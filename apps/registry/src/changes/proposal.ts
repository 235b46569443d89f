import type { SettingsOf, limitsSettings } from '#service';
import type { Edit, Entry, State } from '../catalog/state.ts';
import { type Access, accessOf } from '../impact/access.ts';
import { basisOf } from '../impact/basis.ts';
import { Relations } from '../impact/relations.ts';
import { type DomainReview, reviewersOf } from '../impact/reviewers.ts';
import { examine, type Finding, isError } from './gates.ts';

export type Limits = SettingsOf<typeof limitsSettings>;

/** A desired state of one source, held against one state of the catalog. */
export interface Proposal {
  readonly source: string;
  readonly before: State;
  readonly after: State;
  readonly edits: readonly Edit[];
  readonly findings: readonly Finding[];
  readonly passed: boolean;
}

/** What a proposal would do, and who must agree to it. */
export interface Impact {
  readonly reviews: DomainReview[];
  readonly domains: string[];
  readonly access: Access;
  readonly basis: string;
}

export function propose(before: State, source: string, desired: readonly Entry[], limits: Limits): Proposal {
  const edits = before.editsTo(source, desired);
  const after = edits.length > 0 ? before.next(edits) : before;
  const findings = examine({ source, before, after, edits }, limits);
  return { source, before, after, edits, findings, passed: !findings.some(isError) };
}

export function impactOf({ before, after, edits }: Proposal): Impact {
  const sides = { before: Relations.of(before.catalog), after: Relations.of(after.catalog) };
  const reviews = reviewersOf(edits, sides);
  const domains = reviews.map(({ domain }) => domain);
  const access = accessOf(sides);
  return { reviews, domains, access, basis: basisOf(edits, { before, after }, domains, access) };
}

export function withFindings(proposal: Proposal, more: readonly Finding[]): Proposal {
  return { ...proposal, findings: [...proposal.findings, ...more], passed: proposal.passed && !more.some(isError) };
}
