import { z } from 'zod';
import { durationMs, fields } from '#documents';
import { section } from '#service';

export const entitlementsSettings = section(
  'entitlements',
  z
    .strictObject({
      confirmWithin: fields.duration
        .transform(durationMs)
        .refine((ms) => ms <= 8000, 'must be at most 8s, so that the answer comes before the request times out')
        .prefault('5s')
        .describe('How long `revoke` and `restore` wait for every PDP replica before they name those that are silent.'),
    })
    .prefault({}),
);
