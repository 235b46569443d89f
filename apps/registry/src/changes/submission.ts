import { type Document, kinds, type Kind } from '#documents';
import { parseJson } from '#json';
import { Code, RpcError } from '#rpc';
import { type Entry, entryOf } from '../catalog/state.ts';

/** Validates the documents that a caller sent as the whole of a source. */
export function readSubmission(source: string, documentsJson: Uint8Array): Entry[] {
  const values = parseJson(new TextDecoder().decode(documentsJson));
  if (!Array.isArray(values)) throw new RpcError(Code.INVALID_ARGUMENT, 'The documents must be a JSON array.');
  return values.map((value) => entryOf(source, kinds[(value as { kind: Kind }).kind].parse(value) as Document));
}
