import { z } from 'zod';
import { durationMs, fields } from '#documents';
import { byteSize, section } from '#service';

export const gatewaySettings = section(
  'gateway',
  z
    .strictObject({
      hosts: z.array(z.string()).default([]).describe('Host names that the gateway answers to, beside that of `url`.'),
      origins: z
        .array(z.url().transform((url) => new URL(url).origin))
        .default([])
        .describe('Origins of web pages that may call `/mcp`, beside that of `url`.'),
      tls: z
        .strictObject({
          certificate: z.string().describe('The file with the certificate chain.'),
          key: z.string().describe('The file with its private key.'),
          clientCa: z
            .string()
            .optional()
            .describe('Asks callers for a certificate, and trusts those that the authorities in this file signed.'),
        })
        .optional()
        .describe(
          'Serves HTTPS itself, following the files as they are rotated. Without it, put a proxy that ends TLS in front.',
        ),
      spool: byteSize
        .prefault('1 GiB')
        .describe('How much may wait for the ledger. When it is full, calls are refused.'),
      calls: z
        .int()
        .min(4)
        .default(8192)
        .describe('The most requests in flight on one replica. One client gets a quarter.'),
      streams: z
        .int()
        .min(4)
        .default(65_536)
        .describe('The most streams of notices and resource subscriptions on one replica. One client gets a quarter.'),
      taskAfter: fields.duration
        .transform(durationMs)
        .prefault('1s')
        .describe('A call that takes longer becomes a task, if its client has the tasks extension.'),
      bytes: byteSize
        .prefault('256 MiB')
        .describe('The most request bytes in flight on one replica. One client gets a quarter.'),
    })
    .prefault({}),
);
