import { z } from 'zod';
import { httpUrl, leavesOf, template, text } from '../fields.ts';
import { backendType } from './backend-type.ts';
import { backendFields } from './common.ts';
import { xmlField, xmlTypes } from './xml-layout.ts';

const token = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'must be a name that HTTP allows');
const mediaType = z.string().regex(/^[\w.+-]+\/[\w.+-]+(;[ -~]*)?$/, 'must be a media type such as application/json');

/** These decide where a request goes, where it ends, what it does and whose it is. */
const RESERVED_HEADER =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|content-(length|type)|accept-encoding|(proxy-)?authorization|x-(http-)?method(-override)?)$/i;

const style = z.strictObject({
  style: z
    .enum(['form', 'simple', 'label', 'matrix', 'spaceDelimited', 'pipeDelimited', 'deepObject', 'json'])
    .optional()
    .describe('As in OpenAPI, or `json`. Default: `simple` in a path or header, else `form`.'),
  explode: z.boolean().optional().describe('Writes each item by itself. Default: true for `form`.'),
});

export const rest = backendType({
  backend: z.strictObject({
    ...backendFields,
    type: z.literal('rest').describe('An HTTP API.'),
    url: httpUrl.describe('The address that every path is added to.'),
    health: text.startsWith('/').optional().describe('A path that answers 2xx while the backend is healthy.'),
  }),
  call: z.strictObject({
    method: z
      .preprocess(
        (method) => (typeof method === 'string' ? method.toUpperCase() : method),
        z.enum(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']),
      )
      .describe('The HTTP method.'),
    path: text
      .startsWith('/')
      .regex(/^(?:[^{}#]|\{[^{}]+\})*$/, 'must hold no "#", and braces only around the name of an argument')
      .refine((path) => !/\/\.\.?([/?]|$)/.test(path), 'must hold no "." or ".." segment')
      .describe('The path; `{name}` stands for an argument.'),
    query: z.record(z.string(), template).optional().describe('Query parameters, as CEL.'),
    headers: z.record(token, template).optional().describe('Headers, as CEL.'),
    cookies: z.record(token, template).optional().describe('Cookies, as CEL.'),
    body: template
      .optional()
      .describe('The whole body, as a tree whose leaves are CEL. Default: the arguments that go nowhere else.'),
    contentType: mediaType
      .default('application/json')
      .describe('JSON, form, multipart or XML. With `text/…` the body is a string; with any other type, base64.'),
    styles: z
      .record(z.string(), style)
      .optional()
      .describe('How lists and objects are written, by the name of the parameter or form field.'),
    files: z
      .record(z.string(), mediaType)
      .optional()
      .describe('The fields of a multipart body that are files, given in base64, each with its media type.'),
    xml: z
      .strictObject({ root: xmlField.describe('The root element.'), types: xmlTypes })
      .optional()
      .describe('The layout of an XML body. Without it, the body’s only member is the root element.'),
  }),
  leaves: ({ query, headers, cookies, body }) =>
    Object.entries({ query, headers, cookies, body }).flatMap(([key, tree]) => leavesOf(tree, [key])),
  parameters: ({ path }) => [...path.matchAll(/\{([^{}]+)\}/g)].map(([, name]) => name!),
  signOfWrite: ({ method }) => (['DELETE', 'PUT', 'PATCH'].includes(method) ? `its method is ${method}` : undefined),
  problems: ({ method, headers = {}, body }) => [
    ...Object.keys(headers)
      .filter(isReservedHeader)
      .map((name) => `cannot set the header ${name}: the bus sets it, from "auth" and "contentType" among others`),
    ...(body !== undefined && ['GET', 'HEAD'].includes(method) ? [`cannot send a body with ${method}`] : []),
  ],
});

export function isReservedHeader(name: string): boolean {
  return RESERVED_HEADER.test(name);
}
