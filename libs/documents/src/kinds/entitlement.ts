import { z } from 'zod';
import { jsonObject, listOf, name, rate, text } from '../fields.ts';

/** What a caller with no token holds. */
export const ANONYMOUS = 'anonymous';

const reference = z
  .string()
  .max(140)
  .regex(/^([\w.*-]+|[\w.-]+@\d+)$/, 'must be a capability’s name, a name@major or a pattern such as crm.*');

export const entitlementSchema = z.strictObject({
  kind: z.literal('Entitlement').describe('A set of capabilities that clients can hold.'),
  name: name.describe('What clients call it. Callers with no token get the R0 capabilities of `anonymous`.'),
  description: text.optional().describe('What it is for, for people.'),
  owner: text.optional().describe('Who answers for it.'),
  capabilities: listOf(reference).describe(
    'Names (the lowest major), `name@major`, or patterns, which match only reads of public or internal data.',
  ),
  limits: jsonObject.default({}).describe('Free-form values that policies read as `limits`.'),
  rate: rate.optional().describe('Calls allowed for each caller (client and user): N/s, N/m or N/h.'),
  search: z.boolean().default(false).describe('Lists `bus_search` and `bus_call` in place of its tools.'),
});

export type Entitlement = z.output<typeof entitlementSchema>;
