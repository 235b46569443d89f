import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { RevocationService } from '#proto/entitlements/v1/revocation';
import { AccessService } from '#proto/pdp/v1/access';
import { useMay } from '../api/operator.ts';
import { Filters, useChoices } from '../parts/filters.tsx';
import { Page, Views } from '../parts/page.tsx';
import { Report } from '../parts/report.tsx';
import { Risk, Status } from '../parts/status.tsx';
import { Noted, To } from '../parts/text.tsx';
import { Revocations } from './revocation.tsx';

export function Clients(): ReactNode {
  const may = useMay();
  return (
    <Page title="Clients" about="The agents and hosts that may call. Nothing a client says can take it past its reach.">
      <Views>{{ All: <List />, Revoked: may(RevocationService.method.listRevocations) && <Revocations /> }}</Views>
    </Page>
  );
}

function List(): ReactNode {
  const [chosen, choose] = useChoices({ query: '' });
  return (
    <>
      <Filters chosen={chosen} onChoose={choose}>
        {{ query: { label: 'Name' } }}
      </Filters>
      <Report
        title="Clients"
        method={AccessService.method.listClients}
        request={chosen}
        rowsOf={(page) => page.clients}
        file="clients"
        figures={['Capabilities', 'List tokens']}
        empty="No client matches."
        columns={{
          Client: ({ name, description, revoked }) => (
            <Noted note={description}>
              <Group gap="xs">
                <To page="clients" id={name} />
                {revoked && <Status>revoked</Status>}
              </Group>
            </Noted>
          ),
          Entitlements: ({ entitlements }) => entitlements.join(', '),
          Domains: ({ domains }) => domains.join(', '),
          'Highest risk': ({ highestRisk }) => <Risk>{highestRisk}</Risk>,
          Capabilities: ({ capabilities }) => capabilities,
          'List tokens': ({ listTokens }) => listTokens,
        }}
      />
    </>
  );
}
