import type { CallOf } from '#documents';
import { compileTemplate, fieldsRead } from '#expressions';
import type { Json, JsonObject } from '#json';
import { formatOf } from '#media';
import type { HttpOrigin, HttpRequest } from '../../http/origin.ts';
import type { BackendCall } from '../adapter.ts';
import { BackendFailure } from '../failure.ts';
import { compileBody } from './body.ts';
import { compilePath, pathBelow, PLACEHOLDER } from './path.ts';
import { formText, inlineText, percentEncode, type Style } from './styles.ts';

type Members = [string, Json][];

const WITHOUT_BODY = ['GET', 'HEAD', 'DELETE', 'OPTIONS'];
const ACCEPT = 'application/json, */*;q=0.5';

/** Turns a call into a request. Arguments that it names nowhere go to the query or, where there is one, the body. */
export function compileRequest(call: CallOf<'rest'>, origin: HttpOrigin): (call: BackendCall) => HttpRequest {
  const { method, contentType, query = {} } = call;
  const styles = new Map(Object.entries(call.styles ?? {}));
  const path = pathBelow(origin, call.path);
  const [pathOf, queryOf, headersOf] = [compilePath(path, styles), membersOf(query), compileHeaders(call, styles)];
  const bodyOf = call.body == null ? undefined : compileTemplate(call.body);
  const write = compileBody(call, styles);

  const beforeQuery = path.includes('?') ? '&' : '?';
  const restGoesTo = WITHOUT_BODY.includes(method) ? 'query' : call.body === undefined ? 'body' : 'nowhere';
  const inPath = [...path.matchAll(PLACEHOLDER)].map(([, name]) => name!);
  const read = fieldsRead([query, call.headers ?? null, call.cookies ?? null, call.body ?? null], 'args');
  const fixed = [...Object.keys(query), ...new URLSearchParams(path.split('?')[1]).keys()];
  const named = new Set([...inPath, ...(read === 'all' ? [] : read), ...(restGoesTo === 'query' ? fixed : [])]);
  const restOf = (args: JsonObject) => (read === 'all' ? [] : Object.entries(args).filter(([key]) => !named.has(key)));
  const sendsArguments =
    restGoesTo === 'body' && read !== 'all' && named.size === 0 && formatOf(contentType) === 'json';

  return ({ args, argumentsJson, idempotencyKey }) => {
    const form = formText(restGoesTo === 'query' ? [...queryOf(args), ...restOf(args)] : queryOf(args), styles, fixed);
    const target = pathOf(args) + (form && beforeQuery + form);
    const headers = headersOf(args);
    if (idempotencyKey) headers['idempotency-key'] ??= idempotencyKey;

    const value = restGoesTo === 'body' && !sendsArguments ? Object.fromEntries(restOf(args)) : bodyOf?.({ args });
    const body = sendsArguments ? { contentType, content: argumentsJson } : value === undefined ? value : write(value);
    if (body) headers['content-type'] = body.contentType;
    return { method, path: target, headers, body: body?.content };
  };
}

function membersOf(template: JsonObject = {}): (args: JsonObject) => Members {
  if (Object.keys(template).length === 0) return () => [];
  const evaluate = compileTemplate(template);
  return (args) => Object.entries(evaluate({ args }) as JsonObject).filter(([, value]) => value !== null);
}

function compileHeaders(
  call: CallOf<'rest'>,
  styles: Map<string, Style>,
): (args: JsonObject) => Record<string, string> {
  const [headersOf, cookiesOf] = [membersOf(call.headers), membersOf(call.cookies)];
  return (args) => {
    const headers: Record<string, string> = { accept: ACCEPT };
    for (const [name, value] of headersOf(args)) {
      headers[name.toLowerCase()] = inlineText(name, value, styles.get(name), (text) => headerText(name, text));
    }
    for (const [name, value] of cookiesOf(args)) {
      const cookie = `${name}=${inlineText(name, value, styles.get(name), percentEncode)}`;
      headers.cookie = headers.cookie ? `${headers.cookie}; ${cookie}` : cookie;
    }
    return headers;
  };
}

/** A header has no way to escape a line break. Other text travels as UTF-8. */
function headerText(name: string, text: string): string {
  if (!/\p{Cc}/u.test(text)) return Buffer.from(text).toString('latin1');
  throw new BackendFailure('bad_arguments', `The header ${name} cannot hold a line break or other control character.`);
}
