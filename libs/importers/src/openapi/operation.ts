import { isReservedHeader } from '#documents';
import type { JsonObject } from '#json';
import { formatOf, scalarText } from '#media';
import { objectOf, objectSchema } from '../definitions.ts';
import { argumentName, readArgument } from '../names.ts';
import { plainText, sentenceOf } from '../prose.ts';
import { Unsupported, type Draft } from '../source.ts';
import { addBody } from './body.ts';
import type { ApiFiles } from './files.ts';
import { listOf, type Flattener } from './flatten.ts';
import { Request } from './request.ts';
import { InputSchemas } from './schemas.ts';

export interface Api {
  files: ApiFiles;
  flattener: Flattener;
  /** Its API keys, which are the Backend's to send and never an agent's. */
  keys: JsonObject[];
}

const PLACEHOLDER = /\{([^{}]+)\}/g;
const PARTS: Record<string, string> = { query: 'query', header: 'headers', cookie: 'cookies' };

export function draftOperation(api: Api, method: string, written: string, operation: JsonObject): Draft {
  if (method === 'TRACE' || method === 'QUERY') throw new Unsupported(`the bus does not send ${method}`);
  // Some APIs tell two operations on one path apart with a fragment, which is never sent.
  const path = written.replace(/#.*/, '').replace(/^\/?/, '/');
  const request = new Request(method, path, new InputSchemas(api.files, api.flattener));
  const parameters = listOf(operation.parameters).map(objectOf);

  const inPath = new Map<string, string>();
  for (const [, name] of path.matchAll(PLACEHOLDER)) {
    const declared = parameters.find((parameter) => parameter.name === name && parameter.in === 'path');
    const parameter = { name: name!, in: 'path', ...(declared ?? { schema: { type: 'string' } }), required: true };
    if (!inPath.has(name!)) inPath.set(name!, addParameter(request, parameter));
  }
  request.call.path = path.replace(PLACEHOLDER, (_, name: string) => `{${inPath.get(name)!}}`);
  for (const parameter of parameters) if (isOffered(parameter, api)) addParameter(request, parameter);
  addBody(request, api.files.follow(operation.requestBody));
  const accept = acceptOf(operation, api.files);
  if (accept) request.set('headers', 'Accept', `'${accept}'`);

  return {
    description: descriptionOf(operation, `${method} ${path}`),
    writes: !['GET', 'HEAD', 'OPTIONS'].includes(method),
    input: request.schemas.definitions.complete(objectSchema(request.properties, request.required)),
    call: request.call,
  };
}

function isOffered({ name, in: place, required }: JsonObject, { keys }: Api): boolean {
  if (place === 'path') return false;
  if (name == null || !Object.hasOwn(PARTS, scalarText(place ?? ''))) {
    throw new Unsupported(
      `it has a parameter with "name: ${scalarText(name ?? '')}" and "in: ${scalarText(place ?? '')}"`,
    );
  }
  const lowerCase = scalarText(name).toLowerCase();
  if (keys.some((key) => key.in === place && scalarText(key.name ?? '').toLowerCase() === lowerCase)) return false;
  const isTheBuses =
    isReservedHeader(lowerCase) || lowerCase === 'accept' || (lowerCase === 'idempotency-key' && !required);
  return place !== 'header' || !isTheBuses;
}

function addParameter(request: Request, parameter: JsonObject): string {
  const [name, place] = [scalarText(parameter.name!), scalarText(parameter.in!)];
  const [[mediaType, media] = []] = Object.entries(objectOf(parameter.content));
  const schema = parameter.schema ?? objectOf(media).schema ?? { type: 'string' };
  const description = plainText(parameter.description, 300);
  const converted = { ...request.schemas.convert(schema), ...(description && { description }) };
  const wanted = request.names.has(argumentName(name)) ? `${name}_${place}` : name;
  const argument = request.argument(wanted, converted, parameter.required === true);

  const declared = mediaType && formatOf(mediaType) === 'json' ? { style: 'json' } : parameter;
  request.style(place === 'path' ? argument : name, declared, place === 'query' ? 'form' : 'simple', schema);
  const goesThereAnyway = place === 'query' && argument === name && request.method === 'GET';
  if (place !== 'path' && !goesThereAnyway) request.set(PARTS[place]!, name, readArgument(argument));
  return argument;
}

/** The adapter asks for JSON, so only an operation that has none needs to ask for something else. */
function acceptOf({ responses }: JsonObject, files: ApiFiles): string | undefined {
  const successes = Object.entries(objectOf(responses)).filter(([status]) => status.startsWith('2'));
  const types = successes.flatMap(([, response]) => {
    try {
      return Object.keys(objectOf(files.follow(response).content));
    } catch {
      // A call does not need its answer described.
      return [];
    }
  });
  return types.some((type) => formatOf(type) === 'json')
    ? undefined
    : types.find((type) => /^[\w.+-]+\/[\w.+-]+$/.test(type));
}

function descriptionOf({ summary, description, operationId, deprecated }: JsonObject, route: string): string {
  const [short, long] = [plainText(summary).replace(/(?<![.!?:]|^)$/, '.'), plainText(description)];
  const text = long.startsWith(short.slice(0, -1)) ? long : `${short} ${long}`;
  const named = typeof operationId === 'string' ? `${sentenceOf(operationId)} ` : '';
  return plainText(`${deprecated === true ? 'Deprecated. ' : ''}${text.trim() || `${named}Calls ${route}.`}`);
}
