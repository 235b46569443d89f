import { z } from 'zod';

export const ANOMALY_KINDS = ['refusals', 'probing', 'first_use', 'volume'] as const;

export const anomalySettings = z
  .strictObject({
    refusals: z
      .int()
      .positive()
      .default(50)
      .describe('This many refusals within five minutes, if they are most of a client’s calls.'),
    probing: z
      .int()
      .positive()
      .default(10)
      .describe('This many calls, within five minutes, of names outside a client’s view.'),
    volume: z
      .number()
      .gt(1)
      .default(10)
      .describe('This many times the calls of the client’s busiest five minutes of the past week.'),
    revoke: z.array(z.enum(ANOMALY_KINDS)).default([]).describe('The anomalies that revoke the client at once.'),
  })
  .prefault({});

export type AnomalySettings = z.output<typeof anomalySettings>;
