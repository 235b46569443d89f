import type { Json, JsonObject } from '#json';
import { formatOf, scalarText, type MediaFormat } from '#media';
import { objectOf } from '../definitions.ts';
import { argumentName, readArgument } from '../names.ts';
import { plainText } from '../prose.ts';
import { Unsupported } from '../source.ts';
import { listOf } from './flatten.ts';
import type { Request } from './request.ts';
import { isFile } from './schemas.ts';
import { xmlLayoutOf } from './xml.ts';

const PREFERRED: MediaFormat[] = ['json', 'form', 'multipart', 'xml', 'text', 'binary'];
const PLAIN_OBJECT = new Set(['type', 'description', 'properties', 'required']);

/** Adds a request body, in the most convenient of its media types. */
export function addBody(request: Request, body: JsonObject): void {
  const { method, call, schemas } = request;
  const [chosen] = Object.entries(objectOf(body.content))
    .map(([type, media]) => ({
      media: objectOf(media),
      ...concrete(type, schemas.flattener.flatten(objectOf(media).schema)),
    }))
    .toSorted((a, b) => a.rank - b.rank);
  if (method === 'GET' || method === 'HEAD') {
    if (chosen && body.required === true) throw new Unsupported(`it needs a body with ${method}`);
    return;
  }
  if (!chosen) {
    if (method !== 'DELETE') call.body = null;
    return;
  }

  const { type, format, media } = chosen;
  if (type !== 'application/json') call.contentType = type;
  const flat = schemas.flattener.flatten(media.schema);
  const isText = format === 'text' || (format === 'xml' && !flat.properties && !flat.items);
  if (format === 'form' || format === 'multipart') describeFields(request, flat, objectOf(media.encoding), format);
  if (format === 'xml' && !isText) call.xml = xmlLayoutOf(media.schema!, schemas.flattener);
  if (format === 'xml' && isText)
    throw new Unsupported('its XML body has no schema, and the bus sends no XML that an agent wrote');

  const schema = format === 'binary' ? fileSchema(type) : isText ? { type: 'string' } : schemas.expand(media.schema);
  if (spread(request, schema)) return;
  const description = plainText(body.description, 300);
  const whole = {
    ...(description && { description }),
    ...(format === 'json' ? schemas.convert(media.schema) : schema),
  };
  call.body = readArgument(request.argument('body', whole, body.required === true));
}

/** A media type that can be sent, in place of a range such as `image/*`. */
function concrete(written: string, schema: JsonObject): { type: string; format: MediaFormat; rank: number } {
  const isData = schema.type !== 'string' && !isFile(schema) && Object.keys(schema).length > 0;
  const forRange =
    written.includes('json') || isData ? 'application/json' : written.startsWith('text/') ? 'text/plain' : undefined;
  const type = written.includes('*') ? (forRange ?? 'application/octet-stream') : written;
  const format = formatOf(type);
  return { type, format, rank: type === 'application/json' ? -1 : PREFERRED.indexOf(format) };
}

function fileSchema(type: string): JsonObject {
  return {
    type: 'string',
    description: `The content (${type}), in base64.`,
    format: 'byte',
    contentEncoding: 'base64',
  };
}

/** Makes each property of a plain object an argument of its own, which is easier on a model than one `body`. */
function spread(request: Request, { additionalProperties, ...schema }: JsonObject): boolean {
  const properties = Object.entries(objectOf(schema.properties));
  const required = listOf(schema.required);
  const isPlain =
    schema.type === 'object' && !additionalProperties && Object.keys(schema).every((key) => PLAIN_OBJECT.has(key));
  const isComplete = required.every((name) => properties.some(([property]) => property === name));
  if (!isPlain || !isComplete || properties.length === 0) return false;

  const keepsNames = properties.every(([name]) => argumentName(name) === name && !request.names.has(name));
  for (const [name, property] of properties) {
    const wanted = request.names.has(argumentName(name)) ? `body_${name}` : name;
    const argument = request.argument(wanted, property, required.includes(name));
    if (!keepsNames || request.method === 'DELETE' || request.method === 'OPTIONS')
      request.set('body', name, readArgument(argument));
  }
  return true;
}

function describeFields(request: Request, schema: JsonObject, encodings: JsonObject, format: MediaFormat): void {
  const flatten = (inner: Json | undefined) => request.schemas.flattener.flatten(inner);
  for (const [name, property] of Object.entries(objectOf(schema.properties))) {
    const encoding = objectOf(encodings[name]);
    const [partType = ''] = scalarText(encoding.contentType ?? '').split(/\s*,/);
    const flat = flatten(property);
    if (format === 'multipart' && (isFile(flat) || isFile(flatten(flat.items)))) {
      request.set('files', name, partType === '' || partType.includes('*') ? 'application/octet-stream' : partType);
    } else if (formatOf(partType) === 'json' && flat.type !== 'string') {
      request.set('styles', name, { style: 'json' });
    } else if (format === 'form') {
      // With no style of its own, an object in a form is sent as JSON.
      const isJson =
        (flat.type === 'object' || flat.properties) && encoding.style === undefined && encoding.explode === undefined;
      request.style(name, isJson ? { style: 'json' } : encoding, 'form', property);
    }
  }
}
