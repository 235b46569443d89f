import { csvOf } from '#csv';
import type { PeriodOptions } from '../audit/times.ts';
import type { GlobalOptions } from '../command.ts';
import { print, printRows } from '../output.ts';

export type ReportOptions = GlobalOptions & PeriodOptions & { csv?: boolean };
type Row = Record<string, string | number | boolean>;

/** Prints rows with the same members as a table, as JSON lines or as CSV. */
export function printReport(rows: Row[], options: ReportOptions, empty: string): void {
  const names = Object.keys(rows[0] ?? {});
  if (options.csv && rows.length > 0) return print(csvOf([names, ...rows.map((row) => Object.values(row))]).trimEnd());
  const columns = names.map((name) => [name.replace(/[A-Z]/g, ' $&'), (row: Row) => row[name]] as const);
  printRows(rows, Object.fromEntries(columns), options, empty);
}
