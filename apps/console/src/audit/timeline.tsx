import { Group, Timeline } from '@mantine/core';
import type { ReactNode } from 'react';
import { AuditService } from '#proto/ledger/v1/audit';
import { ApprovalService } from '#proto/ledger/v1/approvals';
import type { StoredRecord } from '#records';
import { useMay } from '../api/operator.ts';
import { useAnswer } from '../api/queries.ts';
import { Time } from '../parts/figures.tsx';
import { Callout, Empty, Problem, Section } from '../parts/page.tsx';
import { toneOf } from '../parts/status.tsx';
import { shortened, To, Visible } from '../parts/text.tsx';
import { Values } from '../parts/values.tsx';
import { type Call, Outcome, recordOf } from './records.tsx';

export const MOST_EVENTS = 500;

/** A call, among the records that share its correlation id, and what people did about it or its approval. */
export function CallTimeline({ call }: { call: Call }): ReactNode {
  const { query } = AuditService.method;
  const { correlation, approval, decision } = call;
  const may = useMay();
  const asked = useAnswer(
    ApprovalService.method.get,
    { id: approval },
    { enabled: Boolean(approval) && may(ApprovalService.method.get) },
  ).data?.decision;
  const searches = [
    useAnswer(query, { filter: { correlation }, pageSize: MOST_EVENTS }),
    useAnswer(query, { filter: { kind: 'action', target: decision } }, { enabled: call.outcome === 'unknown' }),
    useAnswer(query, { filter: { kind: 'action', target: approval } }, { enabled: Boolean(approval) }),
    useAnswer(query, { filter: { kind: 'call', decision: asked } }, { enabled: Boolean(asked) }),
  ];
  const found = searches.flatMap(({ data }) => data?.recordsJson.map(recordOf) ?? []);
  return (
    <Section title="Timeline">
      <Problem error={searches.find(({ error }) => error)?.error ?? null} />
      <Events records={[call, ...found]} current={decision} isCut={Boolean(searches[0]!.data?.nextPageToken)} />
    </Section>
  );
}

export function Events({
  records,
  current,
  isCut,
}: {
  records: StoredRecord[];
  current?: string;
  isCut: boolean;
}): ReactNode {
  const distinct = new Map(records.map((record) => [record.kind === 'action' ? record.id : record.decision, record]));
  const events = [...distinct].sort(([, one], [, other]) => one.time.localeCompare(other.time));
  if (events.length === 0) return <Empty>No record in your domains has this correlation id.</Empty>;
  return (
    <>
      <Callout tone="wary">{isCut && `These are the newest ${MOST_EVENTS}. The audit search has the rest.`}</Callout>
      <Timeline bulletSize={14} lineWidth={2} active={events.length} color="var(--line)">
        {events.map(([id, record]) => (
          <Timeline.Item
            key={id}
            data-tone={record.kind === 'action' ? 'accent' : toneOf(record.outcome)}
            styles={{ itemBullet: { borderColor: 'var(--tone)' } }}
          >
            <Event record={record} isCurrent={id === current} />
            <small>
              <Time>{record.time}</Time>
            </small>
          </Timeline.Item>
        ))}
      </Timeline>
    </>
  );
}

function Event({ record, isCurrent }: { record: StoredRecord; isCurrent: boolean }): ReactNode {
  if (record.kind === 'action') {
    const { operator, action, target, details } = record;
    return (
      <details>
        <summary>
          <Visible>{operator}</Visible>: <strong>{action}</strong>
        </summary>
        <Values value={{ target, ...details }} empty="" />
      </details>
    );
  }
  const name = shortened(record.capability) || record.method;
  return (
    <Group gap={6}>
      <span>
        <Visible>{record.client}</Visible>:
      </span>
      {isCurrent ? (
        <strong>
          <Visible>{name}</Visible>
        </strong>
      ) : (
        <To page="calls" id={record.decision}>
          {name}
        </To>
      )}
      <Outcome call={record} />
    </Group>
  );
}
