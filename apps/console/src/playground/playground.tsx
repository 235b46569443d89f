import { Button, Group, Stack, Textarea, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import type { MessageInitShape } from '@bufbuild/protobuf';
import { type PersonaSchema, PlaygroundService } from '#proto/pdp/v1/access';
import { useAction, useAnswer } from '../api/queries.ts';
import { counted } from '../parts/figures.tsx';
import { Filters, useChoices } from '../parts/filters.tsx';
import { Columns, Empty, Page, Problem, Section } from '../parts/page.tsx';
import { Report } from '../parts/report.tsx';
import { Status } from '../parts/status.tsx';
import { Lines, Noted } from '../parts/text.tsx';

type Persona = MessageInitShape<typeof PersonaSchema>;

/** An entry of a list, as an agent gets it. */
interface Entry {
  name: string;
  uri?: string;
  uriTemplate?: string;
  description?: string;
  inputSchema?: { required?: string[]; properties?: Record<string, { type?: string }> };
}

const LISTS = {
  'tools/list': 'Tools',
  'resources/list': 'Resources',
  'resources/templates/list': 'Resource templates',
  'prompts/list': 'Prompts',
};
const USES: Record<string, string> = { tools: 'tools/call', resources: 'resources/read', prompts: 'prompts/get' };
const BLANKS: Record<string, unknown> = { number: 0, integer: 0, boolean: false, array: [], object: {} };
const MONOSPACE = { input: { fontFamily: 'var(--mantine-font-family-monospace)' } };

export function Playground(): ReactNode {
  const [chosen, choose] = useChoices({ client: '', user: '', groups: '', scopes: '', token: '', list: 'tools/list' });
  const { client, user, groups, scopes, token, list } = chosen;
  const persona = {
    client,
    user,
    groups: wordsOf(groups),
    scopes: wordsOf(scopes),
    senderConstrained: token === 'bound',
  };
  return (
    <Page
      title="Playground"
      about="What a client would see, and what would be decided. Nothing is dispatched, charged or recorded."
    >
      <Filters chosen={chosen} onChoose={choose} submit="Show">
        {{
          client: { label: 'Client' },
          user: { label: 'User' },
          groups: { label: 'Groups' },
          scopes: { label: 'Scopes' },
          token: { label: 'Token', options: { '': 'Bearer', bound: 'Bound to a key' } },
          list: { label: 'List', options: LISTS },
        }}
      </Filters>
      {client ? (
        <Bench key={JSON.stringify(chosen)} persona={persona} list={list} />
      ) : (
        <Empty>Name a client, to see the bus as it does.</Empty>
      )}
    </Page>
  );
}

function Bench({ persona, list }: { persona: Persona; list: string }): ReactNode {
  const [picked, pick] = useState<Entry>();
  const request = { persona, method: list };
  const tokens = useAnswer(PlaygroundService.method.showView, { ...request, pageSize: 1 }).data?.tokens;
  return (
    <Columns>
      <Report
        title="What it sees"
        about={tokens ? `About ${counted(tokens, 'token')} of a model’s context.` : undefined}
        method={PlaygroundService.method.showView}
        request={request}
        rowsOf={(page) => page.entriesJson.map((json) => JSON.parse(json) as Entry)}
        figures={['Try']}
        empty="Its list is empty in your domains."
        columns={{
          Name: ({ name, description }) => <Noted note={description}>{name}</Noted>,
          Try: (entry) => (
            <Button variant="default" size="compact-sm" aria-label={`Try ${entry.name}`} onClick={() => pick(entry)}>
              Try
            </Button>
          ),
        }}
      />
      <Trial key={picked?.name} persona={persona} method={USES[list.split('/')[0]!]} entry={picked} />
    </Columns>
  );
}

function Trial({
  persona,
  method,
  entry,
}: {
  persona: Persona;
  method: string | undefined;
  entry: Entry | undefined;
}): ReactNode {
  const trial = useAction(PlaygroundService.method.tryCall);
  const decide = (form: HTMLFormElement): void =>
    trial.mutate({ persona, method, ...Object.fromEntries(new FormData(form)) });
  return (
    <Section title="What would be decided" about="Rates, budgets and an outside PDP may still refuse a real call.">
      <form onSubmit={(event) => (event.preventDefault(), decide(event.currentTarget))}>
        <Stack gap="sm">
          <TextInput
            name="name"
            label="Name or URI"
            required
            withAsterisk={false}
            autoFocus={entry !== undefined}
            defaultValue={entry?.uri ?? entry?.uriTemplate ?? entry?.name}
          />
          <Textarea
            name="argumentsJson"
            label="Arguments, as JSON"
            rows={5}
            styles={MONOSPACE}
            defaultValue={blankArguments(entry)}
          />
          <Textarea
            name="factsJson"
            label="Facts, as JSON"
            rows={2}
            styles={MONOSPACE}
            placeholder={'{ "order": { "total": 900 } }'}
          />
          <Group>
            <Button type="submit" loading={trial.isPending}>
              Decide
            </Button>
          </Group>
        </Stack>
      </form>
      <Problem error={trial.error} />
      <Stack gap="xs" role="status">
        {trial.data && (
          <>
            <Status>{trial.data.outcome}</Status>
            <Lines>{trial.data.explanation}</Lines>
          </>
        )}
      </Stack>
    </Section>
  );
}

function blankArguments(entry: Entry | undefined): string {
  const { required = [], properties = {} } = entry?.inputSchema ?? {};
  return JSON.stringify(
    Object.fromEntries(required.map((name) => [name, BLANKS[properties[name]?.type ?? ''] ?? ''])),
    null,
    2,
  );
}

function wordsOf(text: string): string[] {
  return text.match(/[^\s,]+/g) ?? [];
}
