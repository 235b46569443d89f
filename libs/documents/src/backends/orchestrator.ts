import { z } from 'zod';
import { name } from '../fields.ts';
import { backendType } from './backend-type.ts';
import { backendFields } from './common.ts';

export const orchestrator = backendType({
  backend: z.strictObject({
    ...backendFields,
    type: z.literal('orchestrator').describe('The bus’s own journeys and agents.'),
  }),
  call: z
    .strictObject({
      start: name.optional().describe('The Journey to start. The arguments are a CloudEvent with a `subject`.'),
      signal: name.optional().describe('The Journey to signal. The arguments are a CloudEvent with a `subject`.'),
      read: name.optional().describe('The Journey to report on. The argument is `subject`.'),
      chat: name.optional().describe('The Agent to talk to. The arguments are `message` and perhaps `session`.'),
    })
    .refine((call) => Object.keys(call).length === 1, {
      error: 'needs exactly one of "start", "signal", "read" and "chat"',
    }),
});
