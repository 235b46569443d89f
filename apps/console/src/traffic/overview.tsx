import { Button } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { ReportService } from '#proto/ledger/v1/reports';
import { useAnswer } from '../api/queries.ts';
import { allPages } from '../api/rpc.ts';
import { Download } from '../parts/download.tsx';
import { duration } from '../parts/figures.tsx';
import { Loaded, Page, Section } from '../parts/page.tsx';
import { lineOf } from '../parts/report.tsx';
import { Status } from '../parts/status.tsx';
import { Rows } from '../parts/table.tsx';
import { To } from '../parts/text.tsx';
import { Attention } from './attention.tsx';
import { answeredOf, type Scope, standingOf, useObjectives } from './objectives.ts';
import { Traffic, usePeriod } from './traffic.tsx';

const AT_A_TIME = 10;

export function Overview(): ReactNode {
  const [since, control] = usePeriod();
  return (
    <Page title="Overview" about="What agents are doing in your domains." actions={control}>
      <Attention />
      <Traffic scope="client" name="" since={since} />
      <Busiest title="Backends" heading="Backend" scope="backend" since={since} />
      <Busiest title="Clients" heading="Client" scope="client" since={since} />
    </Page>
  );
}

function Busiest({
  title,
  heading,
  scope,
  since,
}: {
  title: string;
  heading: string;
  scope: Scope;
  since: string;
}): ReactNode {
  const { getOverview } = ReportService.method;
  const [pageSize, setPageSize] = useState(AT_A_TIME);
  const query = useAnswer(getOverview, { scope, since, pageSize }, { live: true });
  const names = query.data?.rows.map(({ key }) => key) ?? [];
  const objectiveOf = useObjectives(scope, names);
  const lines = async (): Promise<string[]> =>
    (await allPages(getOverview, { scope, since })).flatMap(({ rows }) => rows.map(lineOf));
  return (
    <Section title={title} actions={names.length > 0 && <Download file={`${scope}-traffic`} lines={lines} />}>
      <Loaded query={query}>
        {({ rows }) => (
          <Rows
            rows={rows}
            empty="None was active in this period."
            figures={['Calls', 'Refusals', 'Errors', 'Answered', '99% within', 'Objective']}
            columns={{
              [heading]: ({ key }) => (key ? <To page={`${scope}s`} id={key} /> : '(none)'),
              Calls: ({ calls }) => calls,
              Refusals: ({ refusals }) => refusals,
              Errors: ({ errors }) => errors,
              Answered: (row) => `${answeredOf(row)}%`,
              '99% within': ({ p99Ms }) => duration(p99Ms),
              Objective: (row) => {
                const objective = objectiveOf(row.key);
                return objective && <Status>{standingOf(row, objective)}</Status>;
              },
            }}
          />
        )}
      </Loaded>
      {query.data?.nextPageToken && (
        <Button variant="default" onClick={() => setPageSize(pageSize + AT_A_TIME)}>
          Show more
        </Button>
      )}
    </Section>
  );
}
