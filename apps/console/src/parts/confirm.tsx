import { Button, Modal, Stack, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { Problem } from './page.tsx';
import { Visible } from './text.tsx';

interface Props {
  /** What the button says, on the page and in the dialog. */
  verb: string;
  question: string;
  consequence: string;
  reasonLabel?: string;
  danger?: boolean;
  act: (reason: string) => Promise<unknown>;
}

/** A button that asks once more, and takes a reason for the audit trail. */
export function Confirm({ verb, question, consequence, reasonLabel = 'Reason', danger, act }: Props): ReactNode {
  const [asking, setAsking] = useState<{ busy?: boolean; error?: Error }>();
  const color = danger ? 'red' : undefined;

  function confirm(form: HTMLFormElement): void {
    setAsking({ busy: true });
    act(new FormData(form).get('reason') as string).then(
      () => setAsking(undefined),
      (error: Error) => setAsking({ error }),
    );
  }

  return (
    <>
      <Button variant={danger ? 'filled' : 'default'} color={color} onClick={() => setAsking({})}>
        {verb}
      </Button>
      {/* Locking the scroll would take a <style> element. */}
      <Modal
        opened={asking !== undefined}
        onClose={() => setAsking(undefined)}
        title={
          <strong>
            <Visible>{question}</Visible>
          </strong>
        }
        closeButtonProps={{ 'aria-label': 'Cancel' }}
        lockScroll={false}
        centered
      >
        <form onSubmit={(event) => (event.preventDefault(), confirm(event.currentTarget))}>
          <Stack>
            <p>{consequence}</p>
            <TextInput name="reason" label={reasonLabel} autoComplete="off" data-autofocus />
            <Problem error={asking?.error ?? null} />
            <Button type="submit" color={color} loading={asking?.busy}>
              {verb}
            </Button>
          </Stack>
        </form>
      </Modal>
    </>
  );
}
