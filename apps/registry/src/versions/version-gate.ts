import { type Capability, wireNameOf } from '#documents';
import type { Edit } from '../catalog/state.ts';
import type { Finding } from '../changes/gates.ts';
import { closed, inputBreaks, outputBreaks } from './breaks.ts';

/** A finding that is incomplete until it names the capability's recent callers. */
export interface VersionFinding extends Finding {
  readonly capability: string;
}

/** What a change does to those who already call a capability. */
export function versionFindings(edits: readonly Edit[], today: string): VersionFinding[] {
  return edits.flatMap(({ id, before, after }) => {
    if (before?.document.kind !== 'Capability') return [];
    const was = before.document;
    const now = after?.document as Capability | undefined;
    const found = now ? alterations(was, now) : [retirement(was, today)];
    return found.map((finding) => ({ gate: 'versions', document: id, capability: was.name, ...finding }));
  });
}

type Remark = Pick<Finding, 'severity' | 'message'>;

function alterations(was: Capability, now: Capability): Remark[] {
  const breaks = [
    ...(was.type === now.type ? [] : [`the ${was.type} becomes a ${now.type}`]),
    ...inputBreaks(closed(was.input), closed(now.input)),
    ...outputBreaks(was.output, now.output),
  ];
  const [oldName, newName] = [was, now].map((capability) => capability.uri ?? wireNameOf(capability));
  const remarks: Remark[] = [];
  if (breaks.length > 0) {
    const message = `this is a breaking change, so it needs a new major version: ${breaks.join('; ')}.`;
    remarks.push({ severity: 'error', message });
  }
  if (oldName !== newName)
    remarks.push({ severity: 'note', message: `callers must use ${newName} in place of ${oldName}.` });
  if (now.deprecated && now.deprecated.sunset !== was.deprecated?.sunset) {
    remarks.push({ severity: 'note', message: `it is deprecated, and gone from ${now.deprecated.sunset}.` });
  }
  return remarks;
}

function retirement({ deprecated }: Capability, today: string): Remark {
  if (!deprecated) return { severity: 'note', message: 'it is retired without having been deprecated.' };
  const when = deprecated.sunset > today ? 'before' : 'after';
  return { severity: 'note', message: `it is retired ${when} its sunset, ${deprecated.sunset}.` };
}
