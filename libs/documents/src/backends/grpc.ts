import { z } from 'zod';
import { leavesOf, template, text } from '../fields.ts';
import { backendType } from './backend-type.ts';
import { backendFields } from './common.ts';

export const grpc = backendType({
  backend: z.strictObject({
    ...backendFields,
    type: z.literal('grpc').describe('A gRPC service.'),
    url: text.describe('The address of the server.'),
  }),
  call: z.strictObject({
    method: text.describe('A unary method, as `package.Service/Method`.'),
    body: template.optional().describe('The request, as a tree whose leaves are CEL. Default: the arguments.'),
  }),
  leaves: ({ body }) => leavesOf(body, ['body']),
});
