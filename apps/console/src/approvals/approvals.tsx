import type { ReactNode } from 'react';
import { ApprovalService } from '#proto/ledger/v1/approvals';
import { CallService } from '#proto/ledger/v1/calls';
import { useMay } from '../api/operator.ts';
import { Time } from '../parts/figures.tsx';
import { Page, Views } from '../parts/page.tsx';
import { Report } from '../parts/report.tsx';
import { Risk, Status } from '../parts/status.tsx';
import { Noted, To } from '../parts/text.tsx';
import { UnknownCalls } from './unknown-calls.tsx';

export function Approvals(): ReactNode {
  const may = useMay();
  const seesRequests = may(ApprovalService.method.list);
  return (
    <Page title="Approvals" about="Calls that wait for a person.">
      <Views>
        {{
          Waiting: seesRequests && (
            <Requests title="Waiting for approval" status="pending" empty="No call is waiting." />
          ),
          'No answer': may(CallService.method.list) && <UnknownCalls />,
          History: seesRequests && <Requests title="All requests" status="" empty="No call has needed approval yet." />,
        }}
      </Views>
    </Page>
  );
}

function Requests({ title, status, empty }: { title: string; status: string; empty: string }): ReactNode {
  return (
    <Report
      title={title}
      method={ApprovalService.method.list}
      request={{ status }}
      rowsOf={(page) => page.approvals}
      live
      empty={empty}
      columns={{
        Call: ({ id, capability, domain }) => (
          <Noted note={domain}>
            <To page="approvals" id={id}>
              {capability}
            </To>
          </Noted>
        ),
        Risk: ({ risk }) => <Risk>{risk}</Risk>,
        'Asked by': ({ client, user }) => <Noted note={user && `for ${user}`}>{client}</Noted>,
        Approvers: ({ rules }) => [...new Set(rules.flatMap(({ by }) => by))].join(', ') || 'Any approver',
        Asked: ({ requestedAt }) => <Time>{requestedAt}</Time>,
        Status: (approval) => <Status>{approval.status}</Status>,
      }}
    />
  );
}
