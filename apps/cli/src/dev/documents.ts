import type { Document, Values } from '#documents';
import { checkFolder, formatFindings } from '#gates';
import { limitsSettings } from '#service';
import type { Project } from './project.ts';

/** The project's documents, if they pass what `mcpbus check` runs. */
export async function checkedDocuments({ folder, config }: Project, values: Values | undefined): Promise<Document[]> {
  const maxBytes = config.get(limitsSettings).documents;
  const { documents, passed, findings } = await checkFolder(folder, { values, maxBytes });
  if (passed) return documents;
  const errors = findings.filter(({ severity }) => severity === 'error');
  throw new Error(`the documents do not pass their checks\n${formatFindings(errors)}`);
}
