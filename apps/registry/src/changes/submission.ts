import { MAX_DEPTH, validateDocument } from '#documents';
import { exceedsDepth, type Json, parseJson } from '#json';
import { Code, RpcError } from '#rpc';
import { type Entry, entryOf, type State } from '../catalog/state.ts';
import type { Limits } from './proposal.ts';

const MOST_PROBLEMS = 100;

/** Validates what a caller sent as the whole of a source. A document that is active as it is sent needs no second look. */
export function readSubmission(source: string, documentsJson: Uint8Array, state: State, limits: Limits): Entry[] {
  const active = new Map(state.ofSource(source).map((entry) => [entry.json, entry]));
  const entries = new Map<string, Entry>();
  const problems: string[] = [];
  for (const [index, value] of arrayOf(documentsJson, limits).entries()) {
    const entry = active.get(JSON.stringify(value)) ?? validated(source, value);
    if (Array.isArray(entry)) problems.push(...entry.map((problem) => `Document ${index + 1}: ${problem}`));
    else if (entries.has(entry.id)) problems.push(`Document ${index + 1}: ${entry.id} is declared twice`);
    else entries.set(entry.id, entry);
    if (problems.length >= MOST_PROBLEMS) break;
  }
  if (problems.length > 0) throw invalid(problems.join('\n'));
  return [...entries.values()];
}

function validated(source: string, value: Json): Entry | string[] {
  const { document, flaws } = validateDocument(value);
  return document ? entryOf(source, document) : flaws.map(({ message }) => message);
}

function arrayOf(documentsJson: Uint8Array, limits: Limits): Json[] {
  if (documentsJson.length > limits.documents)
    throw invalid(`The documents are over ${limits.documents} bytes (limits.documents).`);
  let values: Json;
  try {
    values = parseJson(new TextDecoder().decode(documentsJson));
  } catch (error) {
    throw invalid(`The documents are not JSON: ${(error as Error).message}`);
  }
  if (!Array.isArray(values)) throw invalid('The documents must be a JSON array.');
  if (exceedsDepth(values, MAX_DEPTH + 1)) throw invalid(`A document nests deeper than the limit of ${MAX_DEPTH}.`);
  return values;
}

function invalid(message: string): RpcError {
  return new RpcError(Code.INVALID_ARGUMENT, message);
}
