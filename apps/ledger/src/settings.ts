import { z } from 'zod';
import { durationMs } from '#documents';
import { section } from '#service';
import { anomalySettings } from './anomalies/settings.ts';
import { siemSettings } from './siem/settings.ts';

const milliseconds = z
  .string()
  .transform(durationMs)
  .refine((ms) => ms > 0, 'Write a length of time with its unit, such as 30s, 24h or 90d.');

export const ledgerSettings = section(
  'ledger',
  z
    .strictObject({
      retention: milliseconds
        .prefault('400d')
        .describe('How long arguments and facts are kept. The rest of a record is kept for good.'),
      retryWindow: milliseconds
        .prefault('24h')
        .describe('How long an undelivered result, an `unknown` or a caller’s idempotency key answers retries.'),
      maxPendingApprovals: z
        .int()
        .positive()
        .default(20)
        .describe('The most requests that one caller may have waiting.'),
      anomalies: anomalySettings,
      siem: siemSettings,
    })
    .prefault({}),
);
