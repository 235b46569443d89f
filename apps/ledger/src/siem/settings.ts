import { z } from 'zod';

export const siemSettings = z
  .strictObject({
    url: z
      .url({ protocol: /^https?$/ })
      .describe('An OTLP/HTTP endpoint for logs, such as `https://collector:4318/v1/logs`.'),
    authorization: z
      .string()
      .optional()
      .describe('The name of the ledger’s key that holds the `Authorization` header.'),
    arguments: z
      .boolean()
      .default(false)
      .describe('Also sends arguments and facts, which retention cannot erase there.'),
  })
  .optional()
  .describe('Sends every record, in order and at least once, as an OTLP log.');

export type SiemSettings = NonNullable<z.output<typeof siemSettings>>;
