import { z } from 'zod';
import { listOf, name, text } from '../fields.ts';

const names = listOf(text).refine((list) => list.length > 0, 'must not be empty; leave it out instead');

const holding = z.preprocess(
  (value) => (typeof value === 'string' ? { name: value } : value),
  z.strictObject({
    name: name.describe('An Entitlement.'),
    groups: names.optional().describe('Holds it only for a user in one of these groups.'),
  }),
);

export const clientSchema = z.strictObject({
  kind: z.literal('Client').describe('An MCP client, and the most that it can do.'),
  name: z
    .string()
    .max(256)
    .regex(/^[!-~]+$/, 'must be printable ASCII with no space')
    .describe('The token’s client id, unless `clientId`, `subject` or `certificate` says otherwise.'),
  description: text.optional().describe('What it is, for people.'),
  owner: text.optional().describe('Who answers for it.'),
  issuer: name.optional().describe('The trusted identity provider whose tokens it uses. Default: the main one.'),
  clientId: names.optional().describe('One or more client ids, of which the token must have one.'),
  subject: names.optional().describe('One or more workload subjects, of which the token must have one.'),
  certificate: names.optional().describe('One or more names, of which the TLS certificate must have one.'),
  requireUser: z.boolean().default(false).describe('Refuses tokens that name no user.'),
  entitlements: listOf(holding).describe(
    'Names, or `{ name, groups }`. Where two hold a capability, the first gives `limits` and `rate`.',
  ),
});

export type Client = z.output<typeof clientSchema>;
