import type { ReactNode } from 'react';
import { type GrantUse, ReviewService, type SignOffRecord } from '#proto/ledger/v1/reports';
import { Time } from '../parts/figures.tsx';
import { Page, Views } from '../parts/page.tsx';
import { Report } from '../parts/report.tsx';
import { Risk, Status, Tag } from '../parts/status.tsx';
import type { Columns } from '../parts/table.tsx';
import { Noted, To } from '../parts/text.tsx';

export const GRANT_COLUMNS: Columns<GrantUse> = {
  Capability: ({ capability }) => (
    <To page="catalog" id={capability.split('@')[0]!}>
      {capability}
    </To>
  ),
  Domain: ({ domain }) => domain,
  Risk: ({ risk }) => <Risk>{risk}</Risk>,
  'Last used': ({ lastUsed }) => (lastUsed ? <Time>{lastUsed}</Time> : 'Never'),
};

export function Entitlements(): ReactNode {
  return (
    <Page title="Entitlement review" about="What is granted, and has not been used in 90 days.">
      <Views>
        {{
          Entitlements: (
            <Report
              title="Entitlements"
              method={ReviewService.method.listEntitlements}
              request={{}}
              rowsOf={(page) => page.entitlements}
              file="entitlements"
              empty="No entitlement lies wholly within your domains."
              columns={{
                Entitlement: ({ name, owner }) => (
                  <Noted note={owner}>
                    <To page="entitlements" id={name} />
                  </Noted>
                ),
                Grants: ({ granted }) => granted,
                Use: ({ unused }) =>
                  unused > 0 ? <Tag tone="wary">{`${unused} unused`}</Tag> : <Tag tone="good">all used</Tag>,
                'Signed off': ({ signOff }) => <SignedOff record={signOff} />,
              }}
            />
          ),
          'Unused capabilities': (
            <Report
              title="Unused capabilities"
              about="Nobody has called them, and no policy reads them."
              method={ReviewService.method.listUnusedCapabilities}
              request={{}}
              rowsOf={(page) => page.capabilities}
              file="unused-capabilities"
              columns={GRANT_COLUMNS}
              empty="Every capability is in use."
            />
          ),
        }}
      </Views>
    </Page>
  );
}

export function SignedOff({ record }: { record: SignOffRecord | undefined }): ReactNode {
  if (!record) return <span>Not yet</span>;
  return (
    <Noted note={`by ${record.operator}${record.note && `: ${record.note}`}`}>
      <Time>{record.time}</Time> {record.outdated && <Status>outdated</Status>}
    </Noted>
  );
}
