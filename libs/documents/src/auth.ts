import { z } from 'zod';
import { secretName } from './fields.ts';

const bearer = z.strictObject({
  type: z.literal('bearer').describe('Sends a fixed token in the Authorization header.'),
  secret: secretName.describe('The secret that holds the token.'),
});

export const authSchema = z.discriminatedUnion('type', [bearer]);
export type Auth = z.output<typeof authSchema>;
