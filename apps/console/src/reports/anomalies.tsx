import type { ReactNode } from 'react';
import { ReportService } from '#proto/ledger/v1/reports';
import { Time } from '../parts/figures.tsx';
import { Page } from '../parts/page.tsx';
import { Report } from '../parts/report.tsx';
import { Status } from '../parts/status.tsx';
import { Noted, To } from '../parts/text.tsx';

const REVOCATIONS: Record<string, string> = {
  due: 'The client is about to be revoked.',
  done: 'The client was revoked.',
  refused: 'The client could not be revoked.',
};

export function Anomalies(): ReactNode {
  return (
    <Page
      title="Anomalies"
      about="Bursts of refusals, probing for names, first use of a risky capability, and unusual volume."
    >
      <AnomalyList client="" />
    </Page>
  );
}

export function AnomalyList({ client }: { client: string }): ReactNode {
  return (
    <Report
      title="Newest first"
      method={ReportService.method.listAnomalies}
      request={{ client }}
      rowsOf={(page) => page.anomalies}
      live
      file="anomalies"
      empty="Nothing unusual has happened."
      columns={{
        Client: (anomaly) => <To page="clients" id={anomaly.client} />,
        Kind: ({ kind }) => <Status>{kind}</Status>,
        What: ({ explanation, revocation }) => <Noted note={REVOCATIONS[revocation]}>{explanation}</Noted>,
        When: ({ time }) => <Time>{time}</Time>,
      }}
    />
  );
}
