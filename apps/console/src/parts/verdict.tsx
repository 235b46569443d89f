import { Button, Textarea } from '@mantine/core';
import { type ReactNode, useState } from 'react';

interface Props {
  label: string;
  /** Each is left out where this operator cannot do it. */
  onApprove: false | ((comment: string) => void);
  onReject: false | ((comment: string) => void);
  busy: boolean;
}

export function Verdict({ label, onApprove, onReject, busy }: Props): ReactNode {
  const [comment, setComment] = useState('');
  return (
    <>
      <Textarea label={label} rows={2} value={comment} onChange={(event) => setComment(event.currentTarget.value)} />
      <div className="decision">
        {onApprove && (
          <Button disabled={busy} onClick={() => onApprove(comment)}>
            Approve
          </Button>
        )}
        {onReject && (
          <Button variant="default" c="var(--bad)" disabled={busy} onClick={() => onReject(comment)}>
            Reject
          </Button>
        )}
      </div>
    </>
  );
}
