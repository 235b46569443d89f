import type { ReactNode } from 'react';
import { ReportService, type UsageRow } from '#proto/ledger/v1/reports';
import { Time } from '../parts/figures.tsx';
import { Filters, useChoices } from '../parts/filters.tsx';
import { Page } from '../parts/page.tsx';
import { Report } from '../parts/report.tsx';
import { shortened } from '../parts/text.tsx';

const GROUPINGS: Record<string, string> = {
  client: 'Client',
  user: 'User',
  domain: 'Domain',
  capability: 'Capability',
  entitlement: 'Entitlement',
  day: 'Day',
};

type Row = Omit<UsageRow, 'keys'>;

export function Usage(): ReactNode {
  const [chosen, choose] = useChoices({ by: 'client', thenBy: '', since: '', until: '', client: '', user: '' });
  const { by: first, thenBy, ...filter } = chosen;
  const by = [...new Set([first, thenBy])].filter(Boolean);
  const named = ({ keys, ...sums }: UsageRow): Row => ({
    ...Object.fromEntries(by.map((name, at) => [name, keys[at]])),
    ...sums,
  });
  const keyColumns = by.map(
    (name) => [GROUPINGS[name] ?? name, (row: Row) => shortened(row[name as keyof Row] as string) || '(none)'] as const,
  );
  return (
    <Page title="Usage" about="Calls and cost, by whole days in UTC. With no dates, the last 30 days.">
      <Filters chosen={chosen} onChoose={choose} submit="Show">
        {{
          by: { label: 'Group by', options: GROUPINGS },
          thenBy: { label: 'Then by', options: { '': 'Nothing', ...GROUPINGS } },
          client: { label: 'Client' },
          user: { label: 'User' },
          since: { label: 'From', type: 'date' },
          until: { label: 'Before', type: 'date' },
        }}
      </Filters>
      <Report
        title="Most calls first"
        method={ReportService.method.getUsage}
        request={{ by, ...filter }}
        rowsOf={(page) => page.rows.map(named)}
        file="usage"
        figures={['Calls', 'Refusals', 'Errors', 'Cost', 'Last call']}
        empty="No call was made in this period."
        columns={{
          ...Object.fromEntries(keyColumns),
          Calls: ({ calls }) => calls,
          Refusals: ({ refusals }) => refusals,
          Errors: ({ errors }) => errors,
          Cost: ({ cost }) => cost,
          'Last call': ({ lastUsed }) => <Time>{lastUsed}</Time>,
        }}
      />
    </Page>
  );
}
