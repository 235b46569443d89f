import type { ReactNode } from 'react';
import { ReportService } from '#proto/ledger/v1/reports';
import { AccessService } from '#proto/pdp/v1/access';
import { useMay } from '../api/operator.ts';
import { isoOf } from '../parts/figures.tsx';
import { Filters, useChoices } from '../parts/filters.tsx';
import { Views } from '../parts/page.tsx';
import { Report } from '../parts/report.tsx';
import { AnomalyList } from '../reports/anomalies.tsx';
import { TrafficOf } from '../traffic/traffic.tsx';
import { AS_OF, PATH_COLUMNS } from './paths.tsx';
import { ReachMap } from './reach-map.tsx';
import { Revocable } from './revocation.tsx';

export function ClientPage({ id: client }: { id: string }): ReactNode {
  const may = useMay();
  return (
    <Revocable
      kind="client"
      name={client}
      about="All that this client could do in your domains, if it were fooled or stolen."
    >
      <Views>
        {{
          Reach: <Reach client={client} />,
          Traffic: may(ReportService.method.getSeries) && <TrafficOf scope="client" name={client} />,
          Anomalies: may(ReportService.method.listAnomalies) && <AnomalyList client={client} />,
        }}
      </Views>
    </Revocable>
  );
}

function Reach({ client }: { client: string }): ReactNode {
  const [chosen, choose] = useChoices({ at: '' });
  const request = { client, at: isoOf(chosen.at) };
  return (
    <>
      <ReachMap {...request} />
      <Filters chosen={chosen} onChoose={choose} submit="Show">
        {{ at: AS_OF }}
      </Filters>
      <Report
        title="Worst case in a day"
        method={AccessService.method.reach}
        request={request}
        rowsOf={(page) => page.paths}
        file="reach"
        columns={PATH_COLUMNS}
        empty="It reaches nothing in your domains."
      />
    </>
  );
}
