import './table.css';
import { Table } from '@mantine/core';
import type { ReactNode } from 'react';
import { Empty } from './page.tsx';
import { Visible } from './text.tsx';

/** How to get each column's cell from a row, by the column's heading. */
export type Columns<Row> = Record<string, (row: Row) => ReactNode>;

export interface TableProps<Row> {
  columns: Columns<Row>;
  /** The headings of the columns that are aligned as figures. */
  figures?: string[];
  empty: string;
}

/** On a narrow screen each row becomes a card. */
export function Rows<Row>({
  rows,
  columns,
  figures = [],
  empty,
}: TableProps<Row> & { rows: readonly Row[] }): ReactNode {
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  const alignment = (heading: string): string | undefined => (figures.includes(heading) ? 'figure' : undefined);
  return (
    <Table className="rows" borderColor="var(--line)" verticalSpacing={8} tabularNums>
      <Table.Thead>
        <Table.Tr>
          {Object.keys(columns).map((heading) => (
            <Table.Th key={heading} className={alignment(heading)}>
              {heading}
            </Table.Th>
          ))}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {rows.map((row, index) => (
          <Table.Tr key={index}>
            {Object.entries(columns).map(([heading, cellOf]) => {
              const cell = cellOf(row);
              return (
                <Table.Td key={heading} data-label={heading} className={alignment(heading)}>
                  {typeof cell === 'number' ? cell.toLocaleString() : cell && <Visible>{cell}</Visible>}
                </Table.Td>
              );
            })}
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}
