import { z } from 'zod';
import { durationMs, fields } from '#documents';
import { section } from '#service';

const milliseconds = fields.duration.transform(durationMs);
const leaseTime = milliseconds.refine((ms) => ms >= 1000 && ms <= 86_400_000, 'must be between 1s and 24h');

const authzen = z.strictObject({
  url: z
    .url({ protocol: /^https?$/ })
    .describe('Its Access Evaluation endpoint, which ends in `/access/v1/evaluation`.'),
  secret: z.string().optional().describe('The name of a key of the PDP service, to send as a bearer token.'),
  capabilities: z.array(z.string()).min(1).default(['*']).describe('The names or patterns that it is asked about.'),
  timeout: milliseconds.prefault('2s').describe('How long it may take. After that the call is denied.'),
});

export type AuthzenSettings = z.output<typeof authzen>;

export const pdpSettings = section(
  'pdp',
  z
    .strictObject({
      cutOff: z
        .strictObject({
          writes: leaseTime.prefault('30s').describe('After this long it refuses writes.'),
          reads: leaseTime.prefault('5m').describe('After this long it refuses everything.'),
        })
        .refine(({ writes, reads }) => writes <= reads, '"writes" must be no longer than "reads"')
        .prefault({})
        .describe('When a replica that cannot learn of revocations stops.'),
      pageSize: z.int().positive().default(1000).describe('The most entries in one page of a list.'),
      authzen: authzen.optional().describe('An outside PDP, asked over OpenID AuthZEN. It can only restrict.'),
    })
    .prefault({}),
);
