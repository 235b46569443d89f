import type { ReactNode } from 'react';
import { AccessService } from '#proto/pdp/v1/access';
import { isoOf } from '../parts/figures.tsx';
import { Filters, useChoices } from '../parts/filters.tsx';
import { Empty, Page } from '../parts/page.tsx';
import { Report } from '../parts/report.tsx';
import { To } from '../parts/text.tsx';
import { AS_OF, PATH_COLUMNS } from './paths.tsx';

export function WhoCan(): ReactNode {
  const [chosen, choose] = useChoices({ capability: '', at: '' });
  return (
    <Page title="Who can" about="Which clients can do this, on whose behalf, and what holds them back.">
      <Filters chosen={chosen} onChoose={choose} submit="Show">
        {{ capability: { label: 'Capability', placeholder: 'erp.return.create, or erp.*' }, at: AS_OF }}
      </Filters>
      {chosen.capability ? (
        <Callers capability={chosen.capability} at={isoOf(chosen.at)} />
      ) : (
        <Empty>Name a capability, or a pattern in which * stands for anything.</Empty>
      )}
    </Page>
  );
}

export function Callers(request: { capability: string; at: string }): ReactNode {
  return (
    <Report
      title="Who can call it"
      method={AccessService.method.whoCan}
      request={request}
      rowsOf={(page) => page.paths}
      file="who-can"
      empty="No client reaches it."
      columns={{ Client: ({ client }) => <To page="clients" id={client} />, ...PATH_COLUMNS }}
    />
  );
}
