import { z } from 'zod';
import { authSchema } from '../auth.ts';
import { domain, name, text } from '../fields.ts';

/** The fields of a Backend of any type. */
export const backendFields = {
  kind: z.literal('Backend').describe('A company system that the bus can reach.'),
  name: name.describe('What capabilities call this backend.'),
  description: text.optional().describe('What the system is, for people.'),
  domain: domain.describe('The fabric that serves it, and the team that reviews its use.'),
  owner: text.describe('Who answers for it, such as a team’s e-mail address.'),
  auth: authSchema.optional().describe('The credential that the backend sees.'),
  inFlight: z.int().positive().optional().describe('The most calls that each fabric replica sends it at a time.'),
};
