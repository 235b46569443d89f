import { Catalog, idOf, loadDocuments, type Document, type LoadOptions, type Locate } from '#documents';
import { error, type Finding } from './finding.ts';
import { reportOf, runGates, type Report } from './run.ts';

export interface CheckOptions extends LoadOptions {
  /** The documents of other sources, which references may name. One that the folder also declares is replaced. */
  against?: readonly Document[];
}

export interface Checked extends Report {
  /** The folder's own. */
  documents: Document[];
  locate: Locate;
}

/** Loads a folder and passes it through the gates, finding all that is wrong in one run. */
export async function checkFolder(folder: string, { against = [], ...options }: CheckOptions = {}): Promise<Checked> {
  const { documents, problems, malformed, locate } = await loadDocuments(folder, options);
  const own = new Set(against.length > 0 ? documents.map(idOf) : []);
  const catalog = new Catalog([...against.filter((document) => !own.has(idOf(document))), ...documents]);

  // That a document is missing is no news when it has just been reported as malformed.
  const reported = new Set(malformed.flatMap((id) => [id, id.split(' ')[0]]));
  const findings = [
    ...problems.map(({ message, ...place }): Finding => ({
      gate: 'schema',
      document: '',
      ...place,
      ...error([], message),
    })),
    ...runGates(catalog, { locate }).findings.filter(({ missing }) => !missing || !reported.has(missing)),
  ];
  const relevant = findings.filter(({ severity, file }) => severity === 'error' || file);
  return { ...reportOf(relevant.sort(byPlace)), documents, locate };
}

function byPlace(a: Finding, b: Finding): number {
  if (a.file === b.file) return (a.line ?? 0) - (b.line ?? 0);
  return (a.file ?? '') < (b.file ?? '') ? -1 : 1;
}
