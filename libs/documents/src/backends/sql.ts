import { z } from 'zod';
import { text } from '../fields.ts';
import { backendType } from './backend-type.ts';
import { backendFields } from './common.ts';

export const sql = backendType({
  backend: z.strictObject({
    ...backendFields,
    type: z.literal('sql').describe('A PostgreSQL or MySQL database.'),
    url: text.describe('The address of the database, with no password.'),
  }),
  call: z.strictObject({
    statement: text.describe('One fixed statement; `:name` binds an argument.'),
  }),
});
