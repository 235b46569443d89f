import { isJsonObject, type Json, type JsonObject } from '#json';

const NEEDS = new Map<Json | undefined, string>([
  ['elicitation/create', 'elicitation'],
  ['sampling/createMessage', 'sampling'],
  ['roots/list', 'roots'],
]);

/** What a client would have to declare, beyond `declared`, to be asked these questions. Undefined if nothing. */
export function lackingFor(requests: Json[], declared: JsonObject): JsonObject | undefined {
  const lacking: JsonObject = {};
  for (const request of requests) {
    const { method, params } = isJsonObject(request) ? request : ({} as JsonObject);
    const name = NEEDS.get(method) ?? 'experimental';
    const has = declared[name];
    const needsUrl = name === 'elicitation' && isJsonObject(params) && params.mode === 'url';
    if (!isJsonObject(has) || (needsUrl && !has.url)) lacking[name] = needsUrl ? { url: {} } : {};
  }
  return Object.keys(lacking).length > 0 ? lacking : undefined;
}
