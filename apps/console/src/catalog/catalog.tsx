import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { DirectoryService } from '#proto/registry/v1/directory';
import { anyOf, Filters, useChoices } from '../parts/filters.tsx';
import { Page, Views } from '../parts/page.tsx';
import { Report } from '../parts/report.tsx';
import { Risk, RISKS, Status } from '../parts/status.tsx';
import { Noted, shortened, To } from '../parts/text.tsx';

export function Catalog(): ReactNode {
  return (
    <Page title="Catalog" about="What is published in your domains.">
      <Views>{{ Capabilities: <CapabilitySearch />, Backends: <Backends /> }}</Views>
    </Page>
  );
}

function CapabilitySearch(): ReactNode {
  const [chosen, choose] = useChoices({ search: '', domain: '', risk: '', health: '' });
  return (
    <>
      <Filters chosen={chosen} onChoose={choose}>
        {{
          search: { label: 'Words' },
          domain: { label: 'Domain' },
          risk: { label: 'Risk', options: anyOf(Object.keys(RISKS)) },
          health: { label: 'Health', options: anyOf(['healthy', 'down', 'quarantined', 'unknown']) },
        }}
      </Filters>
      <Capabilities filter={chosen} />
    </>
  );
}

export function Capabilities({ filter }: { filter: Record<string, string> }): ReactNode {
  return (
    <Report
      title="Capabilities"
      method={DirectoryService.method.listCapabilities}
      request={filter}
      rowsOf={(page) => page.capabilities}
      file="capabilities"
      empty="No capability matches."
      columns={{
        Capability: ({ name, description }) => (
          <Noted note={shortened(description)}>
            <To page="catalog" id={name} />
          </Noted>
        ),
        Version: ({ version }) => version,
        Risk: ({ risk }) => <Risk>{risk}</Risk>,
        Backend: ({ backend, domain }) => (
          <Noted note={domain}>
            <To page="backends" id={backend} />
          </Noted>
        ),
        Owner: ({ owner }) => owner,
        Health: ({ health, sunset }) => (
          <Group gap={4}>
            <Status>{health}</Status>
            {sunset && <Status>deprecated</Status>}
          </Group>
        ),
      }}
    />
  );
}

function Backends(): ReactNode {
  return (
    <Report
      title="Backends"
      method={DirectoryService.method.listBackends}
      request={{}}
      rowsOf={(page) => page.backends}
      file="backends"
      figures={['Capabilities']}
      empty="No backend is published in your domains."
      columns={{
        Backend: ({ name, problem }) => (
          <Noted note={problem}>
            <To page="backends" id={name} />
          </Noted>
        ),
        Type: ({ type }) => type,
        Domain: ({ domain }) => domain,
        Owner: ({ owner }) => owner,
        Health: ({ health }) => <Status>{health}</Status>,
        Capabilities: ({ capabilities }) => capabilities,
      }}
    />
  );
}
