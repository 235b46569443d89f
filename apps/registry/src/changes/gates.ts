import { type Document, formatPath } from '#documents';
import { runGates } from '#gates';
import { Code, RpcError } from '#rpc';
import type { State } from '../catalog/state.ts';
import type { Limits, Proposal } from './proposal.ts';

export interface Finding {
  readonly gate: string;
  readonly severity: string;
  readonly document: string;
  readonly message: string;
}

type Draft = Omit<Proposal, 'findings' | 'passed'>;

const MOST_IN_A_MESSAGE = 100;

export function isError({ severity }: Finding): boolean {
  return severity === 'error';
}

/** Runs the gates on the catalog as it would be. They judge what a source may hold only once its names are its own. */
export function examine(draft: Draft, limits: Limits): Finding[] {
  if (draft.edits.length === 0) return [];
  const refusals = [...takenNames(draft), ...excesses(draft.after, limits)];
  return refusals.length > 0 ? refusals : gateFindings(draft);
}

/** For a caller who gets no report. */
export function requirePassed({ passed, findings }: Proposal, lead: string): void {
  if (passed) return;
  const lines = findings.filter(isError).map(({ document, message }) => `${document}: ${message}`);
  throw new RpcError(Code.FAILED_PRECONDITION, [lead, ...lines.slice(0, MOST_IN_A_MESSAGE)].join('\n'));
}

/** A name belongs to one source, with all its majors. */
function takenNames({ source, before, edits }: Draft): Finding[] {
  const added = edits.flatMap((edit) => (edit.before ? [] : (edit.after ?? [])));
  if (added.length === 0) return [];
  const nameOf = ({ kind, name }: Document): string => `${kind} ${name}`;
  const owners = new Map(before.entries.values().map((entry) => [nameOf(entry.document), entry.source]));
  return added.flatMap(({ id, document }) => {
    const owner = owners.get(nameOf(document)) ?? source;
    return owner === source ? [] : refusal(id, `the name belongs to the source ${owner}`);
  });
}

function excesses({ catalog }: State, limits: Limits): Finding[] {
  const counts = { capabilities: catalog.all('Capability').size, clients: catalog.all('Client').size };
  return (['capabilities', 'clients'] as const)
    .filter((limit) => counts[limit] > limits[limit])
    .map((limit) =>
      refusal('The catalog', `would hold ${counts[limit]} ${limit}; limits.${limit} is ${limits[limit]}`),
    );
}

function refusal(document: string, message: string): Finding {
  return { gate: 'sources', severity: 'error', document, message };
}

/** What the change is answerable for: all that is said of its own documents, and whatever it newly causes in others. */
function gateFindings({ before, after, edits }: Draft): Finding[] {
  const findingsOf = ({ catalog }: State): Finding[] =>
    runGates(catalog).findings.map(({ gate, severity, document, path, message }) => ({
      gate,
      severity,
      document,
      message: [formatPath(path), message].filter(Boolean).join(': '),
    }));
  const edited = new Set(edits.map(({ id }) => id));
  const findings = findingsOf(after);
  if (findings.every(({ document }) => edited.has(document))) return findings;
  const standing = new Set(findingsOf(before).map((finding) => JSON.stringify(finding)));
  return findings.filter((finding) => edited.has(finding.document) || !standing.has(JSON.stringify(finding)));
}
