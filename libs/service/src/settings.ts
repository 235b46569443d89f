import bytes from 'bytes';
import { z } from 'zod';
import { section } from './config.ts';

/** A size such as `4 MiB`, read as bytes. */
export const byteSize = z
  .union([z.int().positive(), z.string().regex(/^\d+(\.\d+)? ?(B|[KMG]iB)$/, 'Write a size such as 512 KiB or 4 MiB.')])
  .transform((size) => (typeof size === 'number' ? size : Number(bytes.parse(size.replace('i', '')))));

export const urlSettings = section(
  'url',
  z
    .url({ protocol: /^https?$/ })
    .transform((url) => url.replace(/\/+$/, ''))
    .describe('Where callers reach the gateway, without `/mcp`. Token audiences and links are made from it.'),
);

const addresses = z.union([z.string().transform((address) => [address]), z.array(z.string()).min(1)]);

export const servicesSettings = section(
  'services',
  z
    .record(
      z.string().regex(/^(gateway|pdp|registry|entitlements|ledger|offerings|orchestrator|fabric(\/.+)?)$/),
      addresses,
    )
    .default({})
    .describe(
      'Where each service listens for RPCs: `host:port` or `unix:/path`, or a list of them. A host name stands for all ' +
        'its addresses. `fabric` may hold `{domain}`, and `fabric/sales` overrides it. Default: `<service>:7443` and ' +
        '`fabric-{domain}:7443`.',
    ),
);

export const limitsSettings = section(
  'limits',
  z
    .strictObject({
      request: byteSize.prefault('4 MiB').describe('The largest MCP request.'),
      nesting: z.int().min(4).max(512).default(64).describe('How deep a request or a result may nest.'),
      result: byteSize.prefault('16 MiB').describe('The largest answer from a backend.'),
      documents: byteSize.prefault('64 MiB').describe('The largest folder of documents.'),
      capabilities: z.int().positive().default(50_000).describe('The most capabilities in the catalog.'),
      clients: z.int().positive().default(50_000).describe('The most clients in the catalog.'),
    })
    .prefault({}),
);

export const logSettings = section(
  'log',
  z
    .strictObject({
      level: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info').describe('The least that is logged.'),
    })
    .prefault({}),
);
