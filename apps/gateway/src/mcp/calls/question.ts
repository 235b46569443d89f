import type { MessageInitShape } from '@bufbuild/protobuf';
import { z } from 'zod';
import { isJsonObject, type Json, type JsonObject } from '#json';
import type { DecideRequestSchema } from '#proto/pdp/v1/pdp';
import { ErrorCode, McpError } from '../errors.ts';
import { mirroredParameters } from '../message.ts';
import type { McpRequest } from '../request.ts';

/** All of a call that the PDP is told. Whatever else the agent sent goes no further. */
export type Question = MessageInitShape<typeof DecideRequestSchema> & { name: string };

const MAX_KEY_LENGTH = 256;
const MAX_JOURNEY_LENGTH = 2048;

const short = z.string().max(1024);
const completionSchema = z.object({
  ref: z.union([
    z.object({ type: z.literal('ref/prompt'), name: short }),
    z.object({ type: z.literal('ref/resource'), uri: short }),
  ]),
  argument: z.object({ name: short, value: short }),
  context: z
    .object({
      arguments: z
        .record(short, short)
        .refine((all) => Object.keys(all).length <= 64)
        .optional(),
    })
    .optional(),
});

export function questionOf({ http, caller, message, receivedAtMs }: McpRequest): Question {
  const { method, params, meta, modern } = message;
  const { name, args } = method === 'completion/complete' ? completionIn(params) : callIn(method, params);
  return {
    caller,
    method,
    name,
    argumentsJson: JSON.stringify(args),
    idempotencyKey: idempotencyKeyOf(
      meta['mcpbus/idempotencyKey'],
      http.headers['idempotency-key'] as string | undefined,
    ),
    receivedAtMs,
    mirroredJson: modern && method === 'tools/call' ? mirroredParameters(http.headers) : '',
    journeyJson: journeyOf(meta['mcpbus/journey']),
  };
}

function callIn(method: string, params: JsonObject): { name: string; args: JsonObject } {
  const field = method.startsWith('resources/') ? 'uri' : 'name';
  const name = params[field];
  if (typeof name !== 'string') throw invalidParams(`params.${field} must be a string.`);
  const args = params.arguments ?? {};
  if (!isJsonObject(args)) throw invalidParams('params.arguments must be an object.');
  return { name, args };
}

/** No input schema judges a completion, so only short text of the protocol's own shape is let through. */
function completionIn(params: JsonObject): { name: string; args: object } {
  const { data } = completionSchema.safeParse(params);
  if (!data) throw invalidParams('A completion needs a ref, and an argument with a name and a value of short text.');
  const { ref, argument, context } = data;
  return { name: ref.type === 'ref/prompt' ? ref.name : ref.uri, args: { ref: ref.type, argument, context } };
}

/** A key that cannot be used is refused, because ignoring it would let a retry run twice. */
function idempotencyKeyOf(inBody: Json | undefined, header: string | undefined): string {
  // The header's specification makes it a quoted string; most clients send it bare.
  const inHeader = header?.replace(/^"(.*)"$/, '$1');
  const key = inBody ?? inHeader;
  if (key === undefined) return '';
  if (typeof key !== 'string' || key === '' || key.length > MAX_KEY_LENGTH) {
    throw invalidParams(`An idempotency key must be a string of 1 to ${MAX_KEY_LENGTH} characters.`);
  }
  if (inHeader !== undefined && inHeader !== key) {
    throw new McpError(400, ErrorCode.headerMismatch, 'The Idempotency-Key header does not match the key in _meta.');
  }
  return key;
}

function journeyOf(journey: Json | undefined): string {
  if (journey === undefined) return '';
  const json = JSON.stringify(journey);
  if (isJsonObject(journey) && json.length <= MAX_JOURNEY_LENGTH) return json;
  throw invalidParams(`_meta["mcpbus/journey"] must be an object of at most ${MAX_JOURNEY_LENGTH} characters.`);
}

function invalidParams(message: string): McpError {
  return new McpError(200, ErrorCode.invalidParams, message);
}
