import { structuredPatch } from 'diff';
import type { Location } from '#documents';
import { toYaml } from '#importers';
import { type JsonObject, parseJson } from '#json';
import type { AccessChange, DocumentChange, Finding, Replay, Report } from '#proto/registry/v1/changes';
import { print, printable } from '../output.ts';

/** Where a document is written, if it is in the folder at hand. */
export type Place = (id: string) => Location | undefined;

const VERDICTS: Record<string, string> = {
  allow: 'be allowed',
  deny: 'be denied',
  invalid: 'be invalid',
  approval_required: 'need approval',
  not_found: 'find no such capability',
  forbidden: 'come from an unknown client',
  insufficient_scope: 'lack a scope',
};

export function printReport(report: Report, place?: Place): void {
  if (report.documents.length === 0) return print('No changes: these documents are active already.');
  const gates = report.findings.map((finding) => findingLine(finding, place));
  const sections: Record<string, string[]> = report.passed
    ? {
        Documents: report.documents.flatMap(documentLines),
        Gates: ['All passed. Backends are probed after approval.', ...gates],
        Access: accessLines(report),
        Replay: report.replay ? replayLines(report.replay) : [],
        Review: report.reviews.map(({ domain, reasons }) => `${domain}: ${reasons.join('; ')}`),
      }
    : { Gates: gates };
  const blocks = Object.entries(sections).map(([title, lines]) => [
    title,
    ...lines.map((line) => `  ${printable(line)}`),
  ]);
  print(blocks.map((lines) => lines.join('\n')).join('\n\n'));
}

function findingLine({ gate, severity, document, message }: Finding, place?: Place): string {
  const at = place?.(document);
  return `${severity} [${gate}] ${at ? `${at.file}:${at.line}: ` : ''}${document}: ${message}`;
}

function documentLines({ id, beforeJson, afterJson }: DocumentChange): string[] {
  const [before = '', after = ''] = [beforeJson, afterJson].map(
    (json) => json && toYaml([parseJson(json) as JsonObject]),
  );
  const hunks = structuredPatch('', '', before, after, '', '', { context: 2 }).hunks;
  const lines = hunks.flatMap((hunk, index) => [...(index > 0 ? [' ...'] : []), ...hunk.lines]);
  return [`${before ? (after ? '~' : '-') : '+'} ${id}`, ...lines.map((line) => `    ${line[0]} ${line.slice(1)}`)];
}

function accessLines({ access, clientsLeftOut }: Report): string[] {
  const linesOf = ({ clients, gained, lost }: AccessChange): string[] => [
    clients.join(', '),
    ...gained.map((capability) => `  gains ${capability}`),
    ...lost.map((capability) => `  loses ${capability}`),
  ];
  const more = clientsLeftOut > 0 ? [`${count(clientsLeftOut)} more clients are affected, too many to list.`] : [];
  return access.length > 0 ? [...access.flatMap(linesOf), ...more] : ['Nobody gains or loses a capability.'];
}

function replayLines({ calls, unjudged, partial, shifts, problem }: Replay): string[] {
  if (problem) return [`None: ${problem}`];
  if (calls === 0) return ['No calls were recorded last week in these domains.'];
  const all = partial ? `the newest ${count(calls)} of last week's calls` : `last week's ${count(calls)} calls`;
  const lines = [...Map.groupBy(shifts, ({ after }) => after)].flatMap(([outcome, alike]) => [
    `${count(alike.reduce((sum, shift) => sum + shift.calls, 0))} of ${all} would now ${VERDICTS[outcome] ?? outcome}:`,
    ...alike.map((shift) => {
      return `  ${count(shift.calls)} by ${shift.client} to ${shift.capability} (was ${shift.before}), such as ${shift.example}`;
    }),
  ]);
  const unknown = `${count(unjudged)} cannot be judged: their records lack arguments or facts that the rules read.`;
  return [
    ...(lines.length > 0 ? lines : [`No other outcome was found for any of ${all}.`]),
    ...(unjudged > 0 ? [unknown] : []),
  ];
}

function count(number: number): string {
  return number.toLocaleString('en-US');
}
