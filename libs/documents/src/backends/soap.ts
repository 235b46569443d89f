import { z } from 'zod';
import { httpUrl, leavesOf, template, text } from '../fields.ts';
import { backendType } from './backend-type.ts';
import { backendFields } from './common.ts';

export const soap = backendType({
  backend: z.strictObject({
    ...backendFields,
    type: z.literal('soap').describe('A SOAP service.'),
    url: httpUrl.describe('The endpoint.'),
  }),
  call: z.strictObject({
    operation: text.describe('The operation.'),
    body: template.optional().describe('Its message, as a tree whose leaves are CEL. Default: the arguments.'),
  }),
  leaves: ({ body }) => leavesOf(body, ['body']),
});
