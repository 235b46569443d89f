import { stringify } from 'csv-stringify/sync';

/** The members of an audit record that a spreadsheet gets. */
export const RECORD_COLUMNS = [
  'seq',
  'time',
  'kind',
  'decision',
  'correlation',
  'client',
  'user',
  'capability',
  'domain',
  'outcome',
  'durationMs',
  'approval',
  'reason',
  'arguments',
  'facts',
  'operator',
  'action',
  'target',
  'details',
];

/** A cell that begins like a formula is marked as text, so that a spreadsheet does not run what an agent wrote. */
export function csvOf(rows: unknown[][]): string {
  return stringify(rows, {
    escape_formulas: true,
    quoted_string: true,
    record_delimiter: 'windows',
    cast: { boolean: String },
  });
}
