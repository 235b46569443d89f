import './traffic.css';
import { Group, Paper, SegmentedControl } from '@mantine/core';
import type { ReactNode } from 'react';
import { ReportService, type TrafficReport, type TrafficRow } from '#proto/ledger/v1/reports';
import { useMay } from '../api/operator.ts';
import { useAnswer } from '../api/queries.ts';
import { ago, DAY_MS, duration, HOUR_MS, MINUTE_MS } from '../parts/figures.tsx';
import { useChoices } from '../parts/filters.tsx';
import { Columns, Empty, Loaded, Section } from '../parts/page.tsx';
import { Chart } from './chart.tsx';
import { answeredOf, type Objective, type Scope, useObjectives } from './objectives.ts';

const PERIODS: Record<string, number> = {
  '15 min': 15 * MINUTE_MS,
  '1 hour': HOUR_MS,
  '24 hours': DAY_MS,
  '7 days': 7 * DAY_MS,
};
const [BLUE, AMBER, RED, GREY] = ['#748ffc', '#f59f00', '#e03131', '#7b8497'];

/** The start of the period that is chosen, and the control that chooses it. */
export function usePeriod(): [since: string, control: ReactNode] {
  const [{ last }, choose] = useChoices({ last: '1 hour' });
  const control = (
    <SegmentedControl
      aria-label="Period"
      size="xs"
      data={Object.keys(PERIODS)}
      value={last}
      onChange={(chosen) => choose({ last: chosen })}
    />
  );
  return [ago(PERIODS[last] ?? HOUR_MS), control];
}

/** The traffic of one backend or client, for those who may see it. */
export function TrafficOf(props: { scope: Scope; name: string }): ReactNode {
  return useMay()(ReportService.method.getSeries) && <AgainstObjective {...props} />;
}

function AgainstObjective({ scope, name }: { scope: Scope; name: string }): ReactNode {
  const [since, control] = usePeriod();
  const objective = useObjectives(scope, [name])(name);
  return (
    <>
      <Group>{control}</Group>
      <Traffic scope={scope} name={name} since={since} objective={objective} />
    </>
  );
}

export function Traffic({
  objective,
  ...request
}: {
  scope: Scope;
  name: string;
  since: string;
  objective?: Objective;
}): ReactNode {
  const query = useAnswer(ReportService.method.getSeries, request, { live: true });
  return (
    <Loaded query={query}>
      {(series) =>
        series.rows.length === 0 ? (
          <Empty>No call was made in this period. On a development bus, “mcpbus demo” makes some.</Empty>
        ) : (
          <>
            <Totals rows={series.rows} objective={objective} />
            <Charts series={series} since={request.since} objective={objective} />
          </>
        )
      }
    </Loaded>
  );
}

function Totals({ rows, objective }: { rows: TrafficRow[]; objective: Objective | undefined }): ReactNode {
  const sum = (of: (row: TrafficRow) => number): number => rows.reduce((total, row) => total + of(row), 0);
  const [calls, refusals, unanswered] = [
    sum((row) => row.calls),
    sum((row) => row.refusals),
    sum((row) => row.unanswered),
  ];
  const totals = {
    Calls: calls.toLocaleString(),
    Refusals: refusals.toLocaleString(),
    Errors: sum((row) => row.errors).toLocaleString(),
    Answered: `${answeredOf({ calls, refusals, unanswered })}%`,
    ...(objective && { Objective: `${objective.availability}%` }),
    'Mean latency': duration(sum((row) => row.meanMs * row.calls) / calls),
  };
  return (
    <Paper component="dl" className="totals">
      {Object.entries(totals).map(([label, figure]) => (
        <div key={label}>
          <dt className="caption">{label}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </Paper>
  );
}

function Charts({
  series,
  since,
  objective,
}: {
  series: TrafficReport;
  since: string;
  objective: Objective | undefined;
}): ReactNode {
  const stepMs = series.stepMinutes * MINUTE_MS;
  const rows = new Map(series.rows.map((row) => [Date.parse(row.key), row]));
  const first = Math.floor(Date.parse(since) / stepMs) * stepMs;
  const steps = Array.from({ length: (Date.now() - first) / stepMs + 2 }, (_, index) => first + index * stepMs);
  const times = steps.map((ms) => ms / 1000);
  const each = (of: (row: TrafficRow) => number | null): (number | null)[] =>
    steps.map((ms) => (rows.has(ms) ? of(rows.get(ms)!) : null));
  // An objective far above the calls would flatten them.
  const isNear = objective && series.rows.some(({ p99Ms }) => p99Ms * 4 >= objective.latencyMs);
  return (
    <Columns>
      <Section title="Calls" about={series.stepMinutes === 1 ? 'Each minute.' : `Each ${series.stepMinutes} minutes.`}>
        <Chart
          label="Calls, refusals and errors over time"
          times={times}
          format={(count) => count.toLocaleString()}
          lines={[
            { label: 'Calls', color: BLUE, look: 'bars', values: each((row) => row.calls) },
            { label: 'Refusals', color: AMBER, values: each((row) => row.refusals || null) },
            { label: 'Errors', color: RED, values: each((row) => row.errors || null) },
          ]}
        />
      </Section>
      <Section
        title="Latency"
        about={objective ? `The objective is 99% within ${duration(objective.latencyMs)}.` : 'From request to answer.'}
      >
        <Chart
          label="Latency over time"
          times={times}
          format={duration}
          lines={[
            { label: 'Mean', color: BLUE, values: each((row) => row.meanMs) },
            { label: '99% within', color: AMBER, values: each((row) => row.p99Ms) },
            ...(isNear
              ? [
                  {
                    label: 'Objective',
                    color: GREY,
                    look: 'dashed' as const,
                    values: steps.map(() => objective.latencyMs),
                  },
                ]
              : []),
          ]}
        />
      </Section>
    </Columns>
  );
}
