import { z } from 'zod';
import { section } from '#service';

export const devSettings = section(
  'dev',
  z
    .strictObject({
      systems: z
        .string()
        .optional()
        .describe(
          'A module that starts stand-ins for the backends. Its `start({ stateDir, databaseUrl, folder })` gives ' +
            '`{ values, secrets, settings, stop }`, whose values replace those of `values.yaml`.',
        ),
      fabrics: z
        .record(z.string(), z.string())
        .default({})
        .describe("For a domain, a module that exports the team's own fabric as `service`."),
    })
    .prefault({})
    .describe('Read by `mcpbus dev` alone. A module is a path from this file, or an export of the mcpbus package.'),
);
