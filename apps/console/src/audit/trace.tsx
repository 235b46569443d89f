import type { ReactNode } from 'react';
import { AuditService } from '#proto/ledger/v1/audit';
import { useAnswer } from '../api/queries.ts';
import { Loaded, Page, Section } from '../parts/page.tsx';
import { recordOf } from './records.tsx';
import { Events, MOST_EVENTS } from './timeline.tsx';

export function TracePage({ id: correlation }: { id: string }): ReactNode {
  return (
    <Page title="Trace" about={`Everything with the correlation id ${correlation}.`}>
      <Correlated correlation={correlation} />
    </Page>
  );
}

export function Correlated({ correlation }: { correlation: string }): ReactNode {
  const query = useAnswer(
    AuditService.method.query,
    { filter: { correlation }, pageSize: MOST_EVENTS },
    { live: true },
  );
  return (
    <Section title="Timeline" about="Open a call for its explanation.">
      <Loaded query={query}>
        {(page) => <Events records={page.recordsJson.map(recordOf)} isCut={Boolean(page.nextPageToken)} />}
      </Loaded>
    </Section>
  );
}
