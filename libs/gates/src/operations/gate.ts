import { durationMs, isWrite, type Capability, type Catalog } from '#documents';
import { error, note, type GateChecks, type Remark } from '../finding.ts';
import { noSuch } from '../references.ts';
import { remembered } from '../remembered.ts';

const MAX_TIMEOUT = '24h';

/** A capability can be run and retired as it promises. The registry probes its backend, after approval. */
export const operationsGate: GateChecks =
  ({ catalog }) =>
  (document) =>
    document.kind === 'Capability' ? [...checkPromises(document), ...checkSuccessor(catalog, document)] : [];

const checkPromises = remembered(function* (capability: Capability): Generator<Remark> {
  const { timeout, objectives, idempotency } = capability;
  if (durationMs(timeout) > durationMs(MAX_TIMEOUT)) yield error(['timeout'], `is past the limit of ${MAX_TIMEOUT}`);
  if (objectives.latency && durationMs(objectives.latency) > durationMs(timeout)) {
    yield error(['objectives', 'latency'], `is longer than the timeout of ${timeout}`);
  }
  if (idempotency && !isWrite(capability)) yield note(['idempotency'], 'has no effect on a read');
});

function checkSuccessor(catalog: Catalog, capability: Capability): Remark[] {
  const successor = capability.deprecated?.successor;
  if (!successor) return [];
  const path = ['deprecated', 'successor'];
  const meanings = catalog.meanings(successor);
  if (meanings.length === 0) return [noSuch(catalog, 'Capability', successor, path)];
  return meanings.some((other) => other !== capability) ? [] : [error(path, 'cannot be the capability itself')];
}
