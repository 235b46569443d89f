import { z } from 'zod';
import { httpUrl, name, text } from '../fields.ts';
import { backendType } from './backend-type.ts';
import { backendFields } from './common.ts';

export const mcp = backendType({
  backend: z
    .strictObject({
      ...backendFields,
      type: z.literal('mcp').describe('An MCP server.'),
      url: httpUrl.optional().describe('Its Streamable HTTP or SSE endpoint.'),
      process: name.optional().describe('In place of `url`: a stdio server that mcpbus.config.yaml declares.'),
      health: text.startsWith('/').optional().describe('A path that answers 2xx while the backend is healthy.'),
    })
    .refine(({ url, process }) => (url === undefined) !== (process === undefined), 'needs either "url" or "process"'),
  call: z.strictObject({
    tool: text.optional().describe('For a tool: its name at the server.'),
    prompt: text.optional().describe('For a prompt: its name at the server. Default: the name on the wire.'),
    uri: text.optional().describe('For a resource: its URI or template at the server. Default: the capability’s.'),
    destructive: z.boolean().optional().describe('The server marks this tool as destructive.'),
  }),
  signOfWrite: ({ destructive }) => (destructive ? 'its server marks it destructive' : undefined),
  problems: ({ tool }, { type }) => (type === 'tool' && !tool ? ['needs "tool": its name at the MCP server'] : []),
});
