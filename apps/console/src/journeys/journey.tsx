import type { ReactNode } from 'react';
import { type JsonObject, parseJson } from '#json/exact';
import { ApprovalService } from '#proto/ledger/v1/approvals';
import { JourneyService, type Run } from '#proto/orchestrator/v1/orchestrator';
import { useMay } from '../api/operator.ts';
import { useAnswer } from '../api/queries.ts';
import { Correlated } from '../audit/trace.tsx';
import { Time } from '../parts/figures.tsx';
import { Fields, Loaded, Page, Section } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';
import { Rows } from '../parts/table.tsx';
import { Lines, To } from '../parts/text.tsx';
import { Code, Values, yamlOf } from '../parts/values.tsx';

interface Step {
  number: number;
  action: string | null;
  outcome: string | null;
  ranked?: string[];
  removed?: { name: string; reason: string }[];
  context?: JsonObject;
}

export function JourneyPage({ id }: { id: string }): ReactNode {
  const query = useAnswer(JourneyService.method.get, { id }, { live: true });
  const run = query.data;
  return (
    <Page title={run ? `${run.journey} of ${run.subject}` : 'Journey'} tags={run && <Status>{run.status}</Status>}>
      <Loaded query={query}>
        {(loaded) => (
          <>
            <Standing run={loaded} />
            <Steps steps={loaded.stepsJson.map((json) => parseJson(json) as unknown as Step)} />
            <Correlated correlation={id} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Standing({ run }: { run: Run }): ReactNode {
  const pending = parseJson(run.pendingJson || 'null') as JsonObject | null;
  const approval = useMay()(ApprovalService.method.get) && pending?.approvalId;
  return (
    <Section title="Where it stands">
      <Fields>
        {{
          'Started by': run.startedBy,
          Started: <Time>{run.startedAt}</Time>,
          [run.status === 'waiting' ? 'Waits for' : 'Because']:
            typeof approval === 'string' ? (
              <To page="approvals" id={approval}>
                an approval
              </To>
            ) : (
              run.reason
            ),
        }}
      </Fields>
      {pending && !approval && <Values value={pending} empty="Nothing is pending." />}
    </Section>
  );
}

function Steps({ steps }: { steps: Step[] }): ReactNode {
  return (
    <Section title="Steps" about="Each is the best of the actions that its client was offered.">
      <Rows
        rows={steps}
        empty="It has not chosen an action yet."
        columns={{
          Step: ({ number, action }) => `${number}. ${action || 'No action'}`,
          Outcome: ({ outcome }) => <Status>{outcome ?? ''}</Status>,
          Ranked: ({ ranked = [] }) => ranked.join(', '),
          'Left out': ({ removed = [] }) => <Lines>{removed.map(({ name, reason }) => `${name}: ${reason}`)}</Lines>,
          Context: ({ context = {} }) => (
            <details>
              <summary>What it knew</summary>
              <Code>{yamlOf(JSON.stringify(context))}</Code>
            </details>
          ),
        }}
      />
    </Section>
  );
}
