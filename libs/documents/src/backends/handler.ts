import { z } from 'zod';
import { listOf, text } from '../fields.ts';
import { backendType } from './backend-type.ts';
import { backendFields } from './common.ts';

export const handler = backendType({
  backend: z.strictObject({
    ...backendFields,
    type: z.literal('handler').describe('Functions in the domain’s own fabric.'),
  }),
  call: z.strictObject({
    handler: text.describe('The name that the function is registered under.'),
    uses: listOf(text).default([]).describe('The capabilities of its own domain that the function may call.'),
  }),
});
