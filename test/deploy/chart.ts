import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';

export const CHART = join(import.meta.dirname, '../../deploy/helm/mcpbus');

/** Renders the chart, in a namespace named after the release, with a values file of its `ci` folder. */
export function render(release: string, values: string, ...flags: string[]): { text: string; objects: any[] } {
  const args = ['template', release, CHART, `--namespace=${release}`, `--values=${CHART}/ci/${values}`, ...flags];
  const text = execFileSync('helm', args, { encoding: 'utf8', stdio: 'pipe' });
  const objects = parseAllDocuments(text).map((document) => document.toJS());
  return { text, objects: objects.filter(Boolean).map((object) => ({ ...object, namespace: release })) };
}
