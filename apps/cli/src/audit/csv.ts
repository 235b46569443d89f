import { stringify } from 'csv-stringify/sync';

/** A cell that begins like a formula is marked as text, so that a spreadsheet does not run what an agent wrote. */
export function csvOf(rows: unknown[][]): string {
  return stringify(rows, {
    escape_formulas: true,
    quoted_string: true,
    record_delimiter: 'windows',
    cast: { boolean: String },
  });
}
