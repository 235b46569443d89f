import type { ReactNode } from 'react';
import { ChangeService } from '#proto/registry/v1/changes';
import { Time } from '../parts/figures.tsx';
import { Page, Views } from '../parts/page.tsx';
import { Report } from '../parts/report.tsx';
import { Status } from '../parts/status.tsx';
import { Noted, To } from '../parts/text.tsx';

export function Changes(): ReactNode {
  return (
    <Page title="Changes" about="What teams want to publish. Every domain that a change touches reviews it.">
      <Views>
        {{
          Waiting: (
            <List
              title="Waiting for review"
              awaitingReview
              empty="Nothing waits for review. Changes come from “mcpbus apply”."
            />
          ),
          History: <List title="All changes" awaitingReview={false} empty="No change has been submitted yet." />,
        }}
      </Views>
    </Page>
  );
}

export function reviewersOf(domains: string[]): string {
  return domains.join(', ').replace('*', 'a reviewer of every domain');
}

function List({ title, awaitingReview, empty }: { title: string; awaitingReview: boolean; empty: string }): ReactNode {
  return (
    <Report
      title={title}
      method={ChangeService.method.listChanges}
      request={{ awaitingReview }}
      rowsOf={(page) => page.changes}
      live
      empty={empty}
      columns={{
        Change: ({ id, message, summary }) => (
          <Noted note={message && summary}>
            <To page="changes" id={id}>
              {message || summary}
            </To>
          </Noted>
        ),
        Source: ({ source }) => source,
        Author: ({ author }) => author,
        'Waits for': ({ awaiting }) => reviewersOf(awaiting),
        Submitted: ({ createdAt }) => <Time>{createdAt}</Time>,
        Status: ({ status }) => <Status>{status}</Status>,
      }}
    />
  );
}
