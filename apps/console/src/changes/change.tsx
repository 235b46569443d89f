import { type ReactNode, use } from 'react';
import { type Change, ChangeService } from '#proto/registry/v1/changes';
import { SignedIn, useMay } from '../api/operator.ts';
import { useAction, useAnswer } from '../api/queries.ts';
import { Time } from '../parts/figures.tsx';
import { Callout, Columns, Fields, Loaded, Page, Problem, Section } from '../parts/page.tsx';
import { Status, Tag, toneOf } from '../parts/status.tsx';
import { Visible } from '../parts/text.tsx';
import { Verdict } from '../parts/verdict.tsx';
import { reviewersOf } from './changes.tsx';
import { Differences } from './differences.tsx';
import { AccessChanges, Gates, ReplayedWeek } from './impact.tsx';

export function ChangePage({ id }: { id: string }): ReactNode {
  const query = useAnswer(ChangeService.method.getChange, { id });
  const shown = query.data?.change;
  return (
    <Page
      title={shown?.message || 'Change'}
      about={shown && `${shown.summary}, in the source ${shown.source}.`}
      tags={
        shown && (
          <>
            <Status>{shown.status}</Status>
            {shown.rollback && <Tag tone="wary">rollback</Tag>}
          </>
        )
      }
    >
      <Loaded query={query}>
        {({ change, report }) =>
          change &&
          report && (
            <>
              <Columns>
                <Section title="Submitted">
                  <Fields>
                    {{
                      By: change.author,
                      When: <Time>{change.createdAt}</Time>,
                      Commit: [change.commit, change.commitAuthor].filter(Boolean).join(' by '),
                      ...Object.fromEntries(
                        report.reviews.map(({ domain, reasons }) => [
                          `Review by ${reviewersOf([domain])}`,
                          reasons.join('; '),
                        ]),
                      ),
                    }}
                  </Fields>
                </Section>
                <Gates report={report} />
              </Columns>
              <AccessChanges report={report} />
              {report.replay && <ReplayedWeek replay={report.replay} />}
              <Differences documents={report.documents} />
              <Review change={change} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Review({ change }: { change: Change }): ReactNode {
  const { id, basis, status, awaiting, reviews, author } = change;
  const [approve, reject] = [useAction(ChangeService.method.approve), useAction(ChangeService.method.reject)];
  const may = useMay();
  const isOwn = use(SignedIn).name === author;
  const isOpen = awaiting.length > 0 && ['pending', 'active'].includes(status);
  return (
    <Section title="Review">
      <Callout tone={toneOf(status)}>{`${standingOf(change)} ${change.note}`}</Callout>
      {reviews.map(({ reviewer, approved, domains, comment, time, outdated }, index) => (
        <p key={index}>
          <Visible>{`${reviewer} ${approved ? 'approved' : 'rejected'}${domains.length > 0 ? ` for ${reviewersOf(domains)}` : ''}${comment && `: ${comment}`}`}</Visible>{' '}
          <small>
            <Time>{time}</Time>
          </small>{' '}
          {outdated && <Status>outdated</Status>}
        </p>
      ))}
      <Problem error={approve.error ?? reject.error} />
      {isOpen && may(ChangeService.method.reject) && (
        <Verdict
          label={isOwn ? 'Comment (you wrote this change, so you can only withdraw it)' : 'Comment'}
          busy={approve.isPending || reject.isPending}
          onApprove={
            !isOwn && may(ChangeService.method.approve) && ((comment) => approve.mutate({ id, basis, comment }))
          }
          onReject={(comment) => reject.mutate({ id, comment })}
        />
      )}
    </Section>
  );
}

function standingOf({ status, awaiting, revision }: Change): string {
  const reviewers = reviewersOf(awaiting);
  if (status === 'pending') return `Waiting for ${reviewers}.`;
  if (status === 'approved') return 'Approved. It goes live when its backends are healthy.';
  if (status === 'active')
    return `Live as revision ${revision}${reviewers && `, and still to be reviewed by ${reviewers}`}.`;
  return `It was ${status}.`;
}
