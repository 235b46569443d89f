import { z } from 'zod';
import { section } from '#service';

export const registrySettings = section(
  'registry',
  z
    .strictObject({
      dev: z
        .boolean()
        .default(false)
        .describe('Lets `mcpbus dev` apply its folder without review. Only `mcpbus dev` sets it.'),
    })
    .prefault({}),
);
