import { formatPath } from '#documents';
import type { Finding } from './finding.ts';

/** `Policy returns: rules[0].deny: args has no "amout"` */
export function describeFinding({ document, path, message }: Finding): string {
  return [document, formatPath(path), message].filter(Boolean).join(': ');
}

/** A line for each finding, in the form that editors and terminals make into links. */
export function formatFindings(findings: readonly Finding[]): string {
  const lineOf = (finding: Finding): string => {
    const place = finding.file ? `${finding.file}:${finding.line}: ` : '';
    return `${place}${finding.severity} (${finding.gate}): ${describeFinding(finding)}`.replace(/\s*\n\s*/g, ' ');
  };
  return findings.map(lineOf).join('\n');
}
