import type { ReactNode } from 'react';
import { JourneyService } from '#proto/orchestrator/v1/orchestrator';
import { Time } from '../parts/figures.tsx';
import { anyOf, Filters, useChoices } from '../parts/filters.tsx';
import { Page } from '../parts/page.tsx';
import { Report } from '../parts/report.tsx';
import { Status } from '../parts/status.tsx';
import { To } from '../parts/text.tsx';

const STATUSES = ['running', 'waiting', 'completed', 'ended', 'cancelled', 'failed'];

export function Journeys(): ReactNode {
  const [chosen, choose] = useChoices({ journey: '', subject: '', status: '' });
  return (
    <Page title="Journeys" about="Work that the bus carries on for one subject, over days, as a client like any other.">
      <Filters chosen={chosen} onChoose={choose}>
        {{
          journey: { label: 'Journey' },
          subject: { label: 'Subject' },
          status: { label: 'Status', options: anyOf(STATUSES) },
        }}
      </Filters>
      <Report
        title="Newest first"
        method={JourneyService.method.list}
        request={chosen}
        rowsOf={(page) => page.runs}
        live
        file="journeys"
        empty="No journey matches."
        columns={{
          Journey: ({ id, journey }) => (
            <To page="journeys" id={id}>
              {journey}
            </To>
          ),
          Subject: ({ subject }) => subject,
          Status: ({ status }) => <Status>{status}</Status>,
          Why: ({ reason }) => reason,
          'Started by': ({ startedBy }) => startedBy,
          Started: ({ startedAt }) => <Time>{startedAt}</Time>,
        }}
      />
    </Page>
  );
}
