import type { ReactNode } from 'react';
import { type Confirmation, RevocationService } from '#proto/entitlements/v1/revocation';
import { useMay } from '../api/operator.ts';
import { useAction, useAnswer } from '../api/queries.ts';
import { Confirm } from '../parts/confirm.tsx';
import { counted, Time } from '../parts/figures.tsx';
import { Callout, Loaded, Page, Section } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';
import { Rows } from '../parts/table.tsx';
import { Noted } from '../parts/text.tsx';

const { revoke, restore, listRevocations } = RevocationService.method;

interface Target {
  kind: string;
  name: string;
}

/** The page of something that an operator can revoke and restore. */
export function Revocable({
  kind,
  name,
  about,
  children,
}: Target & { about?: string; children: ReactNode }): ReactNode {
  const may = useMay();
  const { data } = useAnswer(listRevocations, {}, { enabled: may(listRevocations) });
  const revoked = data?.revocations.find((one) => one.kind === kind && one.name === name);
  const [revoking, restoring] = [useAction(revoke), useAction(restore)];
  const button = revoked ? (
    <Restore key="restore" name={name} act={(reason) => restoring.mutateAsync({ kind, name, reason })} />
  ) : (
    <Confirm
      key="revoke"
      danger
      verb="Revoke"
      question={`Revoke ${name}?`}
      consequence="Its calls are refused at once, with no review, and its approvals become void. You can restore it later."
      act={(reason) => revoking.mutateAsync({ kind, name, reason })}
    />
  );
  return (
    <Page title={name} about={about} tags={revoked && <Status>revoked</Status>} actions={may(revoke) && button}>
      <Callout tone="wary">
        {revoked && `Revoked by ${revoked.operator}${revoked.reason && `: ${revoked.reason}`}`}
      </Callout>
      <Confirmed confirmation={(revoking.submittedAt > restoring.submittedAt ? revoking : restoring).data} />
      {children}
    </Page>
  );
}

export function Revocations(): ReactNode {
  const query = useAnswer(listRevocations, {});
  const restoring = useAction(restore);
  const restores = useMay()(restore);
  return (
    <Section title="Revoked now" about="Clients, users and capabilities.">
      <Confirmed confirmation={restoring.data} />
      <Loaded query={query}>
        {({ revocations }) => (
          <Rows
            rows={revocations}
            empty="Nothing is revoked."
            columns={{
              Name: ({ name, kind }) => <Noted note={kind}>{name}</Noted>,
              By: ({ operator, reason }) => <Noted note={reason}>{operator}</Noted>,
              Since: ({ time }) => <Time>{time}</Time>,
              ...(restores && {
                Undo: ({ kind, name }: Target) => (
                  <Restore
                    key={`${kind} ${name}`}
                    name={name}
                    act={(reason) => restoring.mutateAsync({ kind, name, reason })}
                  />
                ),
              }),
            }}
          />
        )}
      </Loaded>
    </Section>
  );
}

function Restore({ name, act }: { name: string; act: (reason: string) => Promise<unknown> }): ReactNode {
  return (
    <Confirm
      verb="Restore"
      question={`Restore ${name}?`}
      consequence="The access that it had comes back at once."
      act={act}
    />
  );
}

function Confirmed({ confirmation }: { confirmation: Confirmation | undefined }): ReactNode {
  if (!confirmation) return null;
  const { confirmed, unconfirmed } = confirmation;
  if (unconfirmed.length === 0)
    return (
      <Callout tone="good">{`In force: confirmed by ${counted(confirmed.length, 'PDP replica')}, which is all of them.`}</Callout>
    );
  return unconfirmed.map(({ instance, writesStopAt, stopsAt }) => (
    <Callout key={instance} tone="bad">
      The PDP replica {instance} has not confirmed. Unless it hears of this, it stops writes at{' '}
      <Time>{writesStopAt}</Time>, and everything at <Time>{stopsAt}</Time>.
    </Callout>
  ));
}
