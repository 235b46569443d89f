import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { parseJson } from '#json/exact';
import type { CallRecord, StoredRecord } from '#records';
import { Status, Tag } from '../parts/status.tsx';

export type Call = StoredRecord<CallRecord>;

export function recordOf(json: string): StoredRecord {
  return parseJson(json) as unknown as StoredRecord;
}

export function Outcome({ call }: { call: Call }): ReactNode {
  return (
    <Group gap={4}>
      <Status>{call.outcome ?? 'running'}</Status>
      {call.isError && <Tag tone="bad">backend error</Tag>}
      {call.replayOf && <Tag tone="plain">replayed</Tag>}
    </Group>
  );
}
