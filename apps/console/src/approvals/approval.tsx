import type { ReactNode } from 'react';
import { parseJson } from '#json/exact';
import { type Approval, type ApprovalRule, ApprovalService } from '#proto/ledger/v1/approvals';
import { DecisionsService } from '#proto/pdp/v1/access';
import { useMay } from '../api/operator.ts';
import { useAction, useAnswer } from '../api/queries.ts';
import { counted, Time } from '../parts/figures.tsx';
import { Callout, Columns, Fields, Loaded, Page, Problem, Section } from '../parts/page.tsx';
import { Risk, Status, toneOf } from '../parts/status.tsx';
import { Rows } from '../parts/table.tsx';
import { To, Visible } from '../parts/text.tsx';
import { Code, Values } from '../parts/values.tsx';
import { Verdict } from '../parts/verdict.tsx';

const STANDINGS: Record<string, string> = {
  approved: 'Approved. The same call will now succeed, once.',
  used: 'Approved, and the call has been made.',
  rejected: 'Rejected.',
  expired: 'It expired before it was used.',
  void: 'It is void.',
};

const WITHHELD = 'They have been erased, or are restricted to those who can decide this request.';

export function ApprovalPage({ id }: { id: string }): ReactNode {
  const query = useAnswer(ApprovalService.method.get, { id }, { live: true });
  const approval = query.data;
  return (
    <Page
      title={approval?.capability ?? 'Approval'}
      about={approval && `${approval.client} asks to make this call${approval.user && ` for ${approval.user}`}.`}
      tags={
        approval && (
          <>
            <Risk>{approval.risk}</Risk>
            <Status>{approval.status}</Status>
          </>
        )
      }
    >
      <Loaded query={query}>{(loaded) => <Request approval={loaded} />}</Loaded>
    </Page>
  );
}

function Request({ approval }: { approval: Approval }): ReactNode {
  const { argumentsJson, factsJson, identicalCalls } = approval;
  const may = useMay();
  return (
    <>
      <Columns>
        <Section title="Arguments" about="Exactly what the agent sent. It may have been fooled.">
          <Values value={parseJson(argumentsJson || '{}')} empty={argumentsJson ? 'The call has none.' : WITHHELD} />
        </Section>
        <Section title="Facts" about="Read by the bus from the system of record.">
          <Values value={parseJson(factsJson || '{}')} empty={argumentsJson ? 'The policy reads none.' : WITHHELD} />
        </Section>
      </Columns>
      {identicalCalls.length > 0 && (
        <Section title="Earlier identical calls" about="The same caller has asked for exactly this before.">
          <Rows
            rows={identicalCalls}
            empty=""
            columns={{
              When: ({ time }) => <Time>{time}</Time>,
              What: (call) =>
                call.approval ? (
                  <To page="approvals" id={call.approval}>
                    A request for approval
                  </To>
                ) : (
                  <To page="calls" id={call.decision}>
                    A call
                  </To>
                ),
              Outcome: ({ outcome }) => <Status>{outcome}</Status>,
            }}
          />
        </Section>
      )}
      <Columns>
        <Section title="Why it needs a person">
          {approval.rules.map((rule, index) => (
            <Rule key={index} rule={rule} />
          ))}
          <Fields>
            {{
              Capability: (
                <To page="catalog" id={approval.capability}>{`${approval.capability} ${approval.version}`}</To>
              ),
              Domain: approval.domain,
              Asked: <Time>{approval.requestedAt}</Time>,
              Expires: <Time>{approval.expiresAt}</Time>,
              'Identical calls': identicalCalls.length === 0 && 'None before this one',
              Record: may(DecisionsService.method.explain) && (
                <To page="calls" id={approval.decision}>
                  Trace this call
                </To>
              ),
            }}
          </Fields>
        </Section>
        <Decision approval={approval} />
      </Columns>
    </>
  );
}

function Rule({ rule: { policy, rule, message, by, count } }: { rule: ApprovalRule }): ReactNode {
  const approvers = `${counted(Math.max(count, 1), 'approver')}${by.length > 0 ? ` from ${by.join(' or ')}` : ''}`;
  return (
    <>
      <p>
        <Visible>{`The policy ${policy} asks for ${approvers}. ${message}`}</Visible>
      </p>
      <Code>{rule}</Code>
    </>
  );
}

function Decision({ approval: { id, status, reason, obstacle, votes } }: { approval: Approval }): ReactNode {
  const [approve, reject] = [useAction(ApprovalService.method.approve), useAction(ApprovalService.method.reject)];
  const canReject = useMay()(ApprovalService.method.reject) && ['pending', 'approved'].includes(status);
  return (
    <Section title="Decision">
      <Callout tone={toneOf(status)}>{status === 'pending' ? obstacle : `${STANDINGS[status]} ${reason}`}</Callout>
      {votes.map((vote, index) => (
        <p key={index}>
          <Visible>{`${vote.operator} ${vote.approves ? 'approved' : 'rejected'}${vote.reason && `: ${vote.reason}`}`}</Visible>{' '}
          <small>
            <Time>{vote.time}</Time>
          </small>
        </p>
      ))}
      <Problem error={approve.error ?? reject.error} />
      {canReject && (
        <Verdict
          label="Reason (the caller is told it, if you reject)"
          busy={approve.isPending || reject.isPending}
          onApprove={!obstacle && ((given) => approve.mutate({ id, reason: given }))}
          onReject={(given) => reject.mutate({ id, reason: given })}
        />
      )}
    </Section>
  );
}
