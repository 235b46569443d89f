import { variablesOfUri } from '#documents';
import { isJsonObject, type Json, type JsonObject } from '#json';
import { mapSubschemas } from '#schemas';
import { objectOf, objectSchema, withPattern } from '../definitions.ts';
import { plainText, sentenceOf, summaryOf } from '../prose.ts';
import type { Draft, Operation, Source } from '../source.ts';

/** These descriptions were written for a model, so more of them is kept than of an API's. */
const MAX_DESCRIPTION = 4000;

const DRAFTS: Record<string, { prefix: string; draft: (item: JsonObject) => Draft }> = {
  tools: { prefix: '', draft: toolDraft },
  prompts: { prefix: 'prompt:', draft: promptDraft },
  resources: { prefix: 'resource:', draft: resourceDraft },
  resourceTemplates: { prefix: 'template:', draft: resourceDraft },
};

/** Reads what an MCP server lists. `backend` says where it is: a `url` or a `process`, and perhaps `auth`. */
export function readMcp(listing: JsonObject, title: string, backend: JsonObject): Source {
  const operations = Object.entries(DRAFTS).flatMap(([member, { prefix, draft }]) =>
    objectsIn(listing[member]).map((item): Operation => ({
      id: prefix + nameOf(item),
      summary: summaryOf(descriptionOf(item)),
      draft: () => draft(item),
    })),
  );
  return { title, backend: { type: 'mcp', ...backend }, operations };
}

/** Hints are the server's word, so they only propose a risk, and a tool without one counts as a write. */
function toolDraft(tool: JsonObject): Draft {
  const { readOnlyHint, destructiveHint } = objectOf(tool.annotations);
  const writes = readOnlyHint !== true;
  return {
    description: descriptionOf(tool),
    writes,
    input: { type: 'object', ...cleaned(objectOf(tool.inputSchema)) },
    ...(isJsonObject(tool.outputSchema) && { output: cleaned(tool.outputSchema) }),
    call: { tool: nameOf(tool), ...(writes && destructiveHint === true && { destructive: true }) },
  };
}

function promptDraft(prompt: JsonObject): Draft {
  const parameters = objectsIn(prompt.arguments);
  const schemaOf = ({ description }: JsonObject): JsonObject =>
    cleaned({ type: 'string', ...(description && { description }) });
  const properties = Object.fromEntries(parameters.map((parameter) => [nameOf(parameter), schemaOf(parameter)]));
  return {
    description: descriptionOf(prompt),
    writes: false,
    type: 'prompt',
    input: objectSchema(properties, parameters.filter(({ required }) => required).map(nameOf)),
    call: { prompt: nameOf(prompt) },
  };
}

function resourceDraft(resource: JsonObject): Draft {
  const uri = textOf(resource.uri ?? resource.uriTemplate);
  const variables = variablesOfUri(uri);
  return {
    description: descriptionOf(resource),
    writes: false,
    type: 'resource',
    uri,
    ...(typeof resource.mimeType === 'string' && { mimeType: resource.mimeType }),
    input: objectSchema(Object.fromEntries(variables.map((name) => [name, { type: 'string' }])), variables),
    call: { uri },
  };
}

/** A schema with wording that a reviewer can read in full, and only the patterns that cannot stall. */
function cleaned(schema: JsonObject): JsonObject {
  const { pattern, ...rest } = mapSubschemas(schema, cleaned);
  for (const key of ['title', 'description']) if (key in rest) rest[key] = plainText(rest[key], MAX_DESCRIPTION);
  return typeof pattern === 'string' ? withPattern(rest, pattern) : rest;
}

function descriptionOf(item: JsonObject): string {
  return plainText(item.description, MAX_DESCRIPTION) || plainText(item.title) || sentenceOf(nameOf(item));
}

const nameOf = ({ name }: JsonObject): string => textOf(name);
const textOf = (value: Json | undefined): string => (typeof value === 'string' ? value : '');
const objectsIn = (value: Json | undefined): JsonObject[] => (Array.isArray(value) ? value.filter(isJsonObject) : []);
