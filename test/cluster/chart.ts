import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, parseAllDocuments } from 'yaml';
import { root } from '../support/cli.ts';

export const CHART = join(root, 'deploy/helm/mcpbus');

export type Values = Record<string, any>;

export interface KubeObject {
  kind: string;
  namespace: string;
  metadata: { name: string };
  spec: any;
  data: Record<string, string>;
}

/** A values file of the chart's `ci` folder. */
export function valuesOf(file: string): Values {
  return parse(readFileSync(join(CHART, 'ci', file), 'utf8'));
}

/** Renders the chart, in a namespace named after the release. */
export function render(release: string, values: Values, ...flags: string[]): { text: string; objects: KubeObject[] } {
  const args = ['template', release, CHART, `--namespace=${release}`, '--values=-', ...flags];
  const text = execFileSync('helm', args, { input: JSON.stringify(values), encoding: 'utf8', stdio: 'pipe' });
  const objects = parseAllDocuments(text).map((document) => document.toJS());
  return { text, objects: objects.filter(Boolean).map((object) => ({ ...object, namespace: release })) };
}
