import { z } from 'zod';
import { durationMs, fields } from '#documents';
import { byteSize, section } from '#service';

export const fabricSettings = section(
  'fabric',
  z
    .strictObject({
      inFlight: z
        .strictObject({
          calls: z.int().positive().default(1024).describe('The most calls to one backend at a time, on each replica.'),
          bytes: byteSize.prefault('512 MiB').describe('The most that their arguments and answers may hold together.'),
        })
        .prefault({}),
      retries: z.int().min(0).max(5).default(2).describe('How often a failed read or idempotent write is tried again.'),
      breaker: z
        .strictObject({
          failures: z
            .int()
            .positive()
            .default(10)
            .describe('Failed calls in a row after which a capability is rested.'),
          rest: fields.duration
            .transform(durationMs)
            .prefault('1s')
            .describe('How long, until one call is let through.'),
        })
        .prefault({}),
      probeEvery: fields.duration
        .transform(durationMs)
        .prefault('15s')
        .describe('How often each backend is probed for health and drift.'),
    })
    .prefault({}),
);
