import './differences.css';
import { Button, Group } from '@mantine/core';
import { diffLines } from 'diff';
import { memo, type ReactNode, useState } from 'react';
import type { DocumentChange } from '#proto/registry/v1/changes';
import { Section } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';
import { Visible } from '../parts/text.tsx';
import { yamlOf } from '../parts/values.tsx';

const AT_A_TIME = 50;
/** Past this many edits, the search for the shortest difference would stall the page. */
const MOST_EDITS = 2000;

export function Differences({ documents }: { documents: DocumentChange[] }): ReactNode {
  const [shown, setShown] = useState(AT_A_TIME);
  return (
    <Section title="Difference">
      {documents.slice(0, shown).map((document) => (
        <Difference key={document.id} document={document} />
      ))}
      {documents.length > shown && (
        <Button variant="default" onClick={() => setShown(shown + AT_A_TIME)}>
          Show more ({(documents.length - shown).toLocaleString()} not shown)
        </Button>
      )}
    </Section>
  );
}

const Difference = memo(function Difference({ document }: { document: DocumentChange }): ReactNode {
  const [before, after] = [yamlOf(document.beforeJson), yamlOf(document.afterJson)];
  const parts = diffLines(before, after, { maxEditLength: MOST_EDITS }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return (
    <div className="difference">
      <Group gap="xs">
        <h3>
          <Visible>{document.id}</Visible>
        </h3>
        <Status>{before && after ? 'changed' : after ? 'added' : 'removed'}</Status>
      </Group>
      <pre>
        {parts.map(({ value, added, removed }, index) => {
          if (added)
            return (
              <ins key={index} data-tone="good">
                <Visible>{marked('+', value)}</Visible>
              </ins>
            );
          if (removed)
            return (
              <del key={index} data-tone="bad">
                <Visible>{marked('−', value)}</Visible>
              </del>
            );
          return (
            <span key={index}>
              <Visible>{marked(' ', value)}</Visible>
            </span>
          );
        })}
      </pre>
    </div>
  );
});

function marked(sign: string, lines: string): string {
  return lines.replace(/[^\n]*\n/g, `${sign} $&`);
}
