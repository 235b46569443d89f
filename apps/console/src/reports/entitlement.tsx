import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { ReviewService } from '#proto/ledger/v1/reports';
import { useMay } from '../api/operator.ts';
import { useAction, useAnswer } from '../api/queries.ts';
import { Confirm } from '../parts/confirm.tsx';
import { save } from '../parts/download.tsx';
import { counted } from '../parts/figures.tsx';
import { Fields, Loaded, Page, Section } from '../parts/page.tsx';
import { Tag } from '../parts/status.tsx';
import { Rows } from '../parts/table.tsx';
import { Code } from '../parts/values.tsx';
import { GRANT_COLUMNS, SignedOff } from './entitlements.tsx';

export function EntitlementPage({ id: name }: { id: string }): ReactNode {
  const query = useAnswer(ReviewService.method.getEntitlement, { name });
  const signOff = useAction(ReviewService.method.signOff);
  const signs = useMay()(ReviewService.method.signOff);
  const review = query.data;
  return (
    <Page
      title={name}
      about={review && `${counted(review.granted, 'grant')}, of which ${review.unused} unused in 90 days.`}
      actions={
        signs &&
        review && (
          <Confirm
            verb="Sign off"
            question={`Is ${name} right as it stands?`}
            consequence="Your sign-off goes into the audit trail. It is shown as outdated once the entitlement changes."
            reasonLabel="Note"
            act={(note) => signOff.mutateAsync({ name, digest: review.digest, note })}
          />
        )
      }
    >
      <Loaded query={query}>
        {({ owner, grants, unused, proposalYaml, signOff: record }) => (
          <>
            <Section title="Grants">
              <Fields>{{ Owner: owner, 'Signed off': <SignedOff record={record} /> }}</Fields>
              <Rows
                rows={grants}
                empty="It grants nothing."
                columns={{
                  ...GRANT_COLUMNS,
                  Use: (grant) => (grant.unused ? <Tag tone="wary">unused</Tag> : <Tag tone="good">used</Tag>),
                }}
              />
            </Section>
            {unused > 0 && (
              <Section
                title="A smaller entitlement"
                about="Without the unused grants. Nothing changes until it is applied and reviewed."
                actions={
                  <Button variant="default" size="xs" onClick={() => save(`${name}.yaml`, [proposalYaml])}>
                    Download
                  </Button>
                }
              >
                <Code>{proposalYaml}</Code>
              </Section>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
