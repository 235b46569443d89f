import type { DescMethod } from '@bufbuild/protobuf';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { ApprovalService } from '#proto/ledger/v1/approvals';
import { CallService } from '#proto/ledger/v1/calls';
import { ReportService } from '#proto/ledger/v1/reports';
import { ChangeService } from '#proto/registry/v1/changes';
import { useMay } from '../api/operator.ts';
import { useAnswer } from '../api/queries.ts';
import type { Answer, Request } from '../api/rpc.ts';
import { ago, DAY_MS } from '../parts/figures.tsx';
import type { Tone } from '../parts/status.tsx';

const MOST = 99;

/** Links to whatever waits for a person. */
export function Attention(): ReactNode {
  return (
    <div className="attention">
      <Count
        href="/approvals"
        tone="wary"
        one="call waits for approval"
        many="calls wait for approval"
        method={ApprovalService.method.list}
        request={{ status: 'pending' }}
        rowsOf={(page) => page.approvals}
      />
      <Count
        href="/approvals?view=no-answer"
        tone="grave"
        one="write has no answer"
        many="writes have no answer"
        method={CallService.method.list}
        request={{}}
        rowsOf={(page) => page.recordsJson}
      />
      <Count
        href="/changes"
        tone="accent"
        one="change waits for review"
        many="changes wait for review"
        method={ChangeService.method.listChanges}
        request={{ awaitingReview: true }}
        rowsOf={(page) => page.changes}
      />
      <Count
        href="/anomalies"
        tone="bad"
        one="anomaly in 24 hours"
        many="anomalies in 24 hours"
        method={ReportService.method.listAnomalies}
        request={{ since: ago(DAY_MS) }}
        rowsOf={(page) => page.anomalies}
      />
    </div>
  );
}

interface Props<Method extends DescMethod> {
  href: string;
  tone: Tone;
  one: string;
  many: string;
  method: Method;
  request: Request<Method>;
  rowsOf: (page: Answer<Method>) => unknown[];
}

function Count<Method extends DescMethod>({
  href,
  tone,
  one,
  many,
  method,
  request,
  rowsOf,
}: Props<Method>): ReactNode {
  const { data } = useAnswer(method, { ...request, pageSize: MOST + 1 }, { live: true, enabled: useMay()(method) });
  const count = data ? rowsOf(data).length : 0;
  return (
    count > 0 && (
      <Link href={href} data-tone={tone}>
        {count > MOST ? `Over ${MOST}` : count} {count === 1 ? one : many}
      </Link>
    )
  );
}
