import type { ReactNode } from 'react';
import { AccessService } from '#proto/pdp/v1/access';
import { type CapabilitySummary, DirectoryService } from '#proto/registry/v1/directory';
import { Revocable } from '../access/revocation.tsx';
import { Callers } from '../access/who-can.tsx';
import { useMay } from '../api/operator.ts';
import { useAllPages, useAnswer } from '../api/queries.ts';
import { duration } from '../parts/figures.tsx';
import { Callout, Empty, Fields, Loaded, Page, Section } from '../parts/page.tsx';
import { Risk, Status } from '../parts/status.tsx';
import { To } from '../parts/text.tsx';
import { Code, yamlOf } from '../parts/values.tsx';

export function CapabilityPage({ id: name }: { id: string }): ReactNode {
  const query = useAllPages(DirectoryService.method.listCapabilities, { search: name });
  const versions = query.data?.flatMap((page) => page.capabilities).filter((one) => one.name === name);
  const may = useMay();
  if (!versions?.length) {
    return (
      <Page title={name}>
        <Loaded query={query}>{() => <Empty>No capability in your domains has this name.</Empty>}</Loaded>
      </Page>
    );
  }
  return (
    <Revocable kind="capability" name={name}>
      {versions.map((version) => (
        <Version key={version.version} capability={version} />
      ))}
      {may(AccessService.method.whoCan) && <Callers capability={name} at="" />}
      {may(DirectoryService.method.listDocuments) && <Documents name={name} />}
    </Revocable>
  );
}

function Version({ capability }: { capability: CapabilitySummary }): ReactNode {
  const { sunset, successor } = capability;
  return (
    <Section
      title={`Version ${capability.version}`}
      about={capability.description}
      actions={
        <>
          <Risk>{capability.risk}</Risk>
          <Status>{capability.health}</Status>
        </>
      }
    >
      <Callout tone="wary">{capability.drift}</Callout>
      <Callout tone="wary">{sunset && `It retires on ${sunset}.${successor && ` Use ${successor} instead.`}`}</Callout>
      <Fields>
        {{
          'Agents see': `the ${capability.type} ${capability.wireName}`,
          Backend: <To page="backends" id={capability.backend} />,
          Domain: capability.domain,
          Owner: capability.owner,
          Data: capability.data,
          Objective: `${capability.availability}% answered, and 99% within ${duration(capability.latencyMs)}`,
        }}
      </Fields>
    </Section>
  );
}

function Documents({ name }: { name: string }): ReactNode {
  const query = useAnswer(DirectoryService.method.listDocuments, { kind: 'Capability', name });
  return (
    <Section title="Document">
      <Loaded query={query}>
        {({ documents }) => <Code>{documents.map(({ documentJson }) => yamlOf(documentJson)).join('---\n')}</Code>}
      </Loaded>
    </Section>
  );
}
