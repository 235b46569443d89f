import { z } from 'zod';
import { durationMs, fields } from '#documents';
import { section, type SettingsOf } from '#service';

const duration = fields.duration.transform(durationMs);

const client = z.strictObject({
  clientId: fields.text.optional().describe('Its id at the identity provider. Default: the Client document’s.'),
  tokenFile: fields.text.optional().describe('A file that holds its workload token, in place of a client secret.'),
});

const model = z.strictObject({
  api: z.enum(['openai', 'anthropic']).describe('The wire format: chat completions, or messages.'),
  url: fields.httpUrl.describe('The base URL, such as `https://api.anthropic.com/v1`.'),
  model: fields.text.describe('The endpoint’s name for the model.'),
  key: fields.secretName.describe('The name of the orchestrator’s key that holds the API key.'),
  timeout: duration.prefault('2m').describe('How long one request may take.'),
  outputTokens: z.int().positive().default(4096).describe('The most tokens in one reply.'),
});

const provider = z.strictObject({
  url: fields.httpUrl.describe('Its gRPC address, as `https://host:port`; `http://` is not encrypted.'),
  key: fields.secretName.optional().describe('The name of the orchestrator’s key to send as a bearer token.'),
  timeout: duration.prefault('2s').describe('How long it may take before the journey goes on without it.'),
});

export const orchestratorSettings = section(
  'orchestrator',
  z
    .strictObject({
      tokenUrl: fields.httpUrl
        .optional()
        .describe('Where tokens are got by client credentials. A Client’s secret is the key `client-<its name>`.'),
      tokenParameters: z
        .record(z.string(), z.string())
        .optional()
        .describe('How the token request names the bus. Default: `resource`, as the URL of `/mcp`.'),
      clients: z.record(z.string(), client).default({}).describe('For a Client, what differs from the above.'),
      models: z.record(z.string(), model).default({}).describe('The models that an Agent can name.'),
      providers: z.record(z.string(), provider).default({}).describe('Profile and ranking services, by name.'),
      concurrency: z.int().positive().default(64).describe('The most journeys that one replica moves at a time.'),
      takeOverAfter: duration.prefault('15s').describe('How long a replica is silent before another does its work.'),
      giveUpAfter: duration.prefault('10m').describe('How long an unavailable action is tried before the next best.'),
      retention: duration.prefault('90d').describe('How long a journey that is over, and its events, are kept.'),
    })
    .prefault({}),
);

export type Settings = SettingsOf<typeof orchestratorSettings>;
