import { z } from 'zod';
import { exceedsDepth, type Json, type JsonObject, parseJson } from '#json';
import { Code, RpcError } from '#rpc';

const LARGEST_EVENT = 64 * 1024;
const DEEPEST = 32;

export const attribute = z.string().regex(/^[^\p{Cc}\p{Cs}]{1,256}$/u, 'must be 1 to 256 printable characters');

const cloudEvent = z.looseObject({
  specversion: z.literal('1.0'),
  id: attribute,
  source: attribute,
  type: attribute,
  subject: attribute,
});

export type CloudEvent = Record<'id' | 'source' | 'type' | 'subject', string> & JsonObject;

/** A CloudEvent in its JSON form. Its subject, which the standard leaves optional, says whom the journey is for. */
export function eventOf(json: string, defaultType?: string): CloudEvent {
  const schema = defaultType ? cloudEvent.extend({ type: attribute.default(defaultType) }) : cloudEvent;
  return parsed<unknown>(schema, json, 'CloudEvent') as CloudEvent;
}

/** What comes from outside, or a refusal that says what is wrong with it. */
export function parsed<T>(schema: z.ZodType<T>, json: string, what: string): T {
  const invalid = (problem: string): RpcError => new RpcError(Code.INVALID_ARGUMENT, `The ${what} ${problem}.`);
  if (json.length > LARGEST_EVENT) throw invalid('is larger than the limit of 64 KiB');
  let value: Json;
  try {
    value = parseJson(json);
  } catch {
    throw invalid('is not JSON');
  }
  if (exceedsDepth(value, DEEPEST)) throw invalid(`nests deeper than the limit of ${DEEPEST}`);
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  throw invalid(`is not valid: ${error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; ')}`);
}
