import { Button } from '@mantine/core';
import { IconDownload } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { csvOf } from '#csv';
import { type JsonObject, parseJson } from '#json/exact';
import { Problem } from './page.tsx';

const FORMATS = { csv: 'CSV', jsonl: 'JSON lines' };

interface Props {
  file: string;
  /** Each a JSON object. They are saved byte for byte, since those of the audit trail are what was hashed. */
  lines: () => Promise<string[]>;
  /** Default: every member that a line has. */
  columns?: string[];
}

export function Download({ file, lines, columns }: Props): ReactNode {
  const saving = useMutation({
    async mutationFn(format: string) {
      const all = await lines();
      save(`${file}.${format}`, format === 'csv' ? [spreadsheetOf(all, columns)] : all.map((line) => `${line}\n`));
    },
  });
  return (
    <>
      <Problem error={saving.error} />
      {Object.entries(FORMATS).map(([format, label]) => (
        <Button
          key={format}
          variant="default"
          size="xs"
          leftSection={<IconDownload size={14} aria-hidden />}
          loading={saving.isPending && saving.variables === format}
          onClick={() => saving.mutate(format)}
        >
          {label}
        </Button>
      ))}
    </>
  );
}

function spreadsheetOf(lines: string[], columns: string[] | undefined): string {
  const rows = lines.map((line) => parseJson(line) as JsonObject);
  const names = columns ?? [...new Set(rows.flatMap(Object.keys))];
  return csvOf([names, ...rows.map((row) => names.map((name) => row[name]))]);
}

export function save(name: string, parts: string[]): void {
  const href = URL.createObjectURL(new Blob(parts, { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
