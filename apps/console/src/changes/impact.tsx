import type { ReactNode } from 'react';
import type { Replay, Report } from '#proto/registry/v1/changes';
import { counted } from '../parts/figures.tsx';
import { Callout, Section } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';
import { Rows } from '../parts/table.tsx';
import { Lines, Noted, To } from '../parts/text.tsx';

export function Gates({ report: { passed, findings } }: { report: Report }): ReactNode {
  return (
    <Section title="Gates" actions={<Status>{passed ? 'passed' : 'failed'}</Status>}>
      <Rows
        rows={findings}
        empty="No gate has anything to report."
        columns={{
          Finding: ({ document, message }) => <Noted note={document}>{message}</Noted>,
          Gate: ({ gate }) => gate,
          Severity: ({ severity }) => <Status>{severity}</Status>,
        }}
      />
    </Section>
  );
}

export function AccessChanges({ report: { access, clientsLeftOut } }: { report: Report }): ReactNode {
  return (
    <Section title="Access gained and lost">
      <Rows
        rows={access}
        empty="No client gains or loses a capability."
        columns={{
          Clients: ({ clients }) => clients.join(', '),
          Gain: ({ gained }) => gained.length > 0 && <Lines>{gained}</Lines>,
          Lose: ({ lost }) => lost.length > 0 && <Lines>{lost}</Lines>,
        }}
      />
      <Callout tone="wary">
        {clientsLeftOut > 0 && `It also affects ${counted(clientsLeftOut, 'more client')}.`}
      </Callout>
    </Section>
  );
}

export function ReplayedWeek({ replay: { calls, unjudged, partial, shifts, problem } }: { replay: Replay }): ReactNode {
  const scope = `${partial ? 'The newest ' : ''}${counted(calls, 'call')} of the last week, decided again under this change.`;
  const gaps = unjudged > 0 ? ` ${unjudged} could not be judged from their records.` : '';
  if (problem)
    return (
      <Section title="Replay">
        <Callout tone="wary">{problem}</Callout>
      </Section>
    );
  return (
    <Section title="Replay" about={scope + gaps}>
      <Rows
        rows={shifts}
        empty="No outcome would have been different."
        figures={['Calls']}
        columns={{
          Capability: ({ capability, example }) => (
            <To page="calls" id={example}>
              {capability}
            </To>
          ),
          Client: ({ client }) => client,
          Was: ({ before }) => <Status>{before}</Status>,
          'Would be': ({ after }) => <Status>{after}</Status>,
          Calls: (shift) => shift.calls,
        }}
      />
    </Section>
  );
}
