import type { Document, Path } from '#documents';
import type { Rulebook } from '#policy';

export const GATES = ['schema', 'risk', 'policy', 'operations'] as const;
export type Gate = (typeof GATES)[number];

/** What a check says about the document that it was given. */
export interface Remark {
  /** An error stops a change. A note is for its author and its reviewer. */
  severity: 'error' | 'note';
  path: Path;
  message: string;
  /** What it could not find, as `Kind name` or `Kind`: that may be a document which failed to load. */
  missing?: string;
}

export interface Finding extends Remark {
  gate: Gate;
  /** Such as `Capability erp.order.find@1`. Empty if no one document is meant. */
  document: string;
  file?: string;
  line?: number;
}

export function error(path: Path, message: string, missing?: string): Remark {
  return { severity: 'error', path, message, missing };
}

export function note(path: Path, message: string): Remark {
  return { severity: 'note', path, message };
}

/** Prepares a gate for one catalog, whose documents it is then given in turn. `describe` names another of them. */
export type GateChecks = (
  rulebook: Rulebook,
  describe: (document: Document) => string,
) => (document: Document) => Iterable<Remark>;
