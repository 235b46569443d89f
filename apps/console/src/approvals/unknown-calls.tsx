import type { ReactNode } from 'react';
import { CallService, Resolution } from '#proto/ledger/v1/calls';
import { useMay } from '../api/operator.ts';
import { useAction } from '../api/queries.ts';
import { type Call, recordOf } from '../audit/records.tsx';
import { Confirm } from '../parts/confirm.tsx';
import { Time } from '../parts/figures.tsx';
import { Report } from '../parts/report.tsx';
import { Noted, shortened, To } from '../parts/text.tsx';

export function UnknownCalls(): ReactNode {
  const settles = useMay()(CallService.method.resolve);
  return (
    <Report
      title="Writes with no answer"
      about="Each was sent, and may have taken effect. Look in the backend, then say what you found."
      method={CallService.method.list}
      request={{}}
      rowsOf={(page) => page.recordsJson.map((json) => recordOf(json) as Call)}
      live
      empty="Every write has had its answer."
      columns={{
        Call: ({ decision, capability, backend }) => (
          <Noted note={backend}>
            <To page="calls" id={decision}>
              {capability}
            </To>
          </Noted>
        ),
        'Made by': ({ client, user }) => <Noted note={user && `for ${user}`}>{client}</Noted>,
        Arguments: (call) => shortened(JSON.stringify(call.arguments) ?? ''),
        Sent: ({ time }) => <Time>{time}</Time>,
        // The key closes an open dialog if a refresh puts another call in its row.
        ...(settles && { Settle: (call: Call) => <Settle key={call.decision} call={call} /> }),
      }}
    />
  );
}

export function Settle({ call: { decision, capability } }: { call: Call }): ReactNode {
  const resolve = useAction(CallService.method.resolve);
  const as = (resolution: Resolution) => (reason: string) => resolve.mutateAsync({ decision, resolution, reason });
  return (
    <div className="decision">
      <Confirm
        verb="It took effect"
        question={`Did ${capability} take effect?`}
        consequence="Its budgets stay charged, and a retry is told that it is done."
        reasonLabel="What you found"
        act={as(Resolution.DONE)}
      />
      <Confirm
        verb="It had no effect"
        question={`Did ${capability} have no effect?`}
        consequence="Its approval and budgets are released, and a retry will be sent to the backend."
        reasonLabel="What you found"
        act={as(Resolution.NOT_DONE)}
      />
    </div>
  );
}
