import { loadDocuments, type Document, type Values } from '#documents';
import { limitsSettings } from '#service';
import type { Project } from './project.ts';

/** The project's documents, if they are well formed. */
export async function checkedDocuments({ folder, config }: Project, values: Values | undefined): Promise<Document[]> {
  const { documents, problems } = await loadDocuments(folder, {
    values,
    maxBytes: config.get(limitsSettings).documents,
  });
  if (problems.length > 0)
    throw new Error(problems.map(({ file, line, message }) => `${file}:${line}: ${message}`).join('\n'));
  return documents;
}
