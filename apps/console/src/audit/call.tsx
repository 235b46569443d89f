import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { ApprovalService } from '#proto/ledger/v1/approvals';
import { CallService } from '#proto/ledger/v1/calls';
import { DecisionsService } from '#proto/pdp/v1/access';
import { useMay } from '../api/operator.ts';
import { useAllPages, useAnswer } from '../api/queries.ts';
import { Settle } from '../approvals/unknown-calls.tsx';
import { duration, Time } from '../parts/figures.tsx';
import { Columns, Fields, Loaded, Page, Section } from '../parts/page.tsx';
import { Risk } from '../parts/status.tsx';
import { Lines, shortened, To } from '../parts/text.tsx';
import { Values } from '../parts/values.tsx';
import { type Call, Outcome, recordOf } from './records.tsx';
import { CallTimeline } from './timeline.tsx';

export function CallPage({ id: decision }: { id: string }): ReactNode {
  const query = useAnswer(DecisionsService.method.explain, { decision });
  const may = useMay();
  if (!query.data)
    return (
      <Page title="Call">
        <Loaded query={query}>{() => null}</Loaded>
      </Page>
    );

  const call = recordOf(query.data.recordJson) as Call;
  return (
    <Page
      title={shortened(call.capability) || call.method}
      about={`Called by ${call.client}${call.user ? ` for ${call.user}` : ''}.`}
      tags={
        <>
          <Risk>{call.risk}</Risk>
          <Outcome call={call} />
        </>
      }
    >
      {call.outcome === 'unknown' && may(CallService.method.resolve) && <Unsettled call={call} />}
      <Columns>
        <Section title="Explanation">
          <Lines>{query.data.sentences}</Lines>
        </Section>
        <Stack gap="lg">
          <CallTimeline call={call} />
          <Section title="Arguments">
            <Values value={call.arguments} empty={whyAbsent(call, call.argumentsDigest)} />
          </Section>
          <Section title="Facts">
            <Values value={call.facts} empty={whyAbsent(call, call.factsDigest)} />
          </Section>
        </Stack>
      </Columns>
      <Section title="Record">
        <Fields>
          {{
            Time: <Time>{call.time}</Time>,
            Took: call.durationMs !== undefined && duration(call.durationMs),
            Client: <To page="clients" id={call.client} />,
            Groups: call.groups?.join(', '),
            Capability: call.version && (
              <To page="catalog" id={call.capability}>{`${call.capability} ${call.version}`}</To>
            ),
            Backend: call.backend && <To page="backends" id={call.backend} />,
            Entitlement: call.entitlement && `${call.entitlement}, at version ${call.entitlementVersion}`,
            Revision: call.revision,
            Approval:
              call.approval &&
              (may(ApprovalService.method.get) ? <To page="approvals" id={call.approval} /> : call.approval),
            'Result of': call.replayOf && <To page="calls" id={call.replayOf} />,
            Journey: call.journey && JSON.stringify(call.journey),
            Decision: call.decision,
            Correlation: <To page="traces" id={call.correlation} />,
            Trace: call.trace,
            'Place in the chain': call.seq,
          }}
        </Fields>
      </Section>
    </Page>
  );
}

function Unsettled({ call }: { call: Call }): ReactNode {
  const { data } = useAllPages(CallService.method.list, {});
  const waits = data?.some((page) =>
    page.recordsJson.some((json) => (recordOf(json) as Call).decision === call.decision),
  );
  return (
    waits && (
      <Section
        title="Settle this call"
        about="It was sent, and no answer came. Look in the backend, then say what you found."
      >
        <Settle call={call} />
      </Section>
    )
  );
}

function whyAbsent({ erased }: Call, digest: string | undefined): string {
  if (erased) return 'Retention has erased them.';
  return digest ? `The record holds their digest: ${digest}` : 'None.';
}
