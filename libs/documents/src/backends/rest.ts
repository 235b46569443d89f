import { z } from 'zod';
import { httpUrl, leavesOf, template, text } from '../fields.ts';
import { backendType } from './backend-type.ts';
import { backendFields } from './common.ts';

export const rest = backendType({
  backend: z.strictObject({
    ...backendFields,
    type: z.literal('rest').describe('An HTTP API.'),
    url: httpUrl.describe('The address that every path is added to.'),
    health: text.startsWith('/').optional().describe('A path that answers 2xx while the backend is healthy.'),
  }),
  call: z.strictObject({
    method: z.enum(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']).describe('The HTTP method.'),
    path: text.startsWith('/').describe('The path; `{name}` stands for an argument.'),
    query: z.record(z.string(), template).optional().describe('Query parameters, as CEL.'),
    headers: z.record(z.string(), template).optional().describe('Headers, as CEL.'),
    body: template.optional().describe('The body, as a tree whose leaves are CEL.'),
  }),
  leaves: ({ query, headers, body }) => [
    ...leavesOf(query, ['query']),
    ...leavesOf(headers, ['headers']),
    ...leavesOf(body, ['body']),
  ],
  parameters: ({ path }) => [...path.matchAll(/\{([^{}]+)\}/g)].map(([, name]) => name!),
  signOfWrite: ({ method }) => (['DELETE', 'PUT', 'PATCH'].includes(method) ? `its method is ${method}` : undefined),
});
