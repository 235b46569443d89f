import {
  documentsFrom,
  NO_HOST,
  readGrpc,
  readOpenApi,
  readWsdl,
  toYaml,
  type ImportOptions,
  type Source,
} from '#importers';
import type { GlobalOptions } from '../command.ts';
import { note, print, printable, printJson, printRows } from '../output.ts';

export type Options = ImportOptions & GlobalOptions & { all?: boolean };

export const importOpenApi = (file: string, options: Options): void => printImport(readOpenApi(file), options);
export const importWsdl = (file: string, options: Options): void => printImport(readWsdl(file), options);
export const importGrpc = (file: string, options: Options): void => printImport(readGrpc(file), options);

/** Documents go to standard output, and everything else to standard error. */
export function printImport(source: Source, options: Options, yamlOf = toYaml): void {
  if (!options.all && !options.operation) return printOperations(source, options);
  const { documents, skipped } = documentsFrom(source, options);
  for (const { id, reason } of skipped) note(printable(`Skipped ${id}: ${reason}.`));
  const count = documents.length - 1;
  if (count === 0) throw new Error('No operation could be imported.');
  if (options.json) documents.forEach(printJson);
  else print(yamlOf(documents).trimEnd());

  note(
    `Imported ${count} of ${count + skipped.length} operations. Check each risk and description before you grant it.`,
  );
  const { url } = documents[0] as { url?: string };
  if (url?.startsWith(NO_HOST)) note('The source names no host: replace url, or give --url.');
  for (const advice of source.notes ?? []) note(printable(advice));
  // What was asked for by name is missing.
  if (options.operation && skipped.length > 0) process.exitCode = 1;
}

function printOperations({ operations }: Source, options: Options): void {
  const rows = operations.map(({ id, summary }) => ({ id, summary }));
  printRows(rows, { operation: ({ id }) => id, summary: ({ summary }) => summary }, options, 'It has no operations.');
  if (rows.length > 0) note('\nA model does best with a few tools. Choose them with --operation ID, or take --all.');
}
