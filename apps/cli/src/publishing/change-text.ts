import { toJson } from '@bufbuild/protobuf';
import { type Change, ChangeSchema, type Report, ReportSchema } from '#proto/registry/v1/changes';
import { printFields } from '../output.ts';

const EVERY_FIELD = { alwaysEmitImplicit: true };

export function changeJson(change: Change): object {
  return toJson(ChangeSchema, change, EVERY_FIELD) as object;
}

export function reportJson(report: Report): object {
  return { report: toJson(ReportSchema, report, EVERY_FIELD) };
}

/** Where a change stands, and what happens next. */
export function standingOf({ id, status, awaiting, revision, note }: Change): string {
  const reviewers = awaiting.join(', ').replace('*', 'a reviewer of every domain');
  const standing: Record<string, string> = {
    pending: `waits for review by ${reviewers}.`,
    approved: 'is approved, and goes live when its backends pass the health probe.',
    active: `is active as revision ${revision}${reviewers && `, and flagged for review by ${reviewers}`}.`,
  };
  return [`Change ${id} ${standing[status] ?? `is ${status}.`}`, note].filter(Boolean).join('\n');
}

export function printChange(change: Change): void {
  const reviews = change.reviews.map(({ reviewer, approved, domains, comment, outdated }, index) => {
    const verdict = `${reviewer} ${approved ? 'approved' : 'rejected'}${domains.length > 0 ? ` for ${domains.join(', ')}` : ''}`;
    return [`Review ${index + 1}`, `${verdict}${outdated ? ' (no longer counts)' : ''}${comment && `: ${comment}`}`];
  });
  printFields({
    Change: change.id,
    Source: change.source,
    Status: change.status,
    [change.rollback ? 'Rolled back by' : 'Submitted by']: `${change.author}, ${change.createdAt}`,
    Commit: [change.commit, change.commitAuthor].filter(Boolean).join(' by '),
    Message: change.message,
    Basis: change.basis,
    ...(Object.fromEntries(reviews) as Record<string, string>),
  });
}
