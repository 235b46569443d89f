// An MCP server on stdio, which the support fabric runs. It delivers to a file: nothing leaves this machine.
import { appendFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const outbox = process.argv[2]!;

serveStdio(() => {
  const server = new McpServer({ name: 'acme-mailer', version: '1.0.0' });
  const message = z.object({ to: z.string(), subject: z.string(), body: z.string() });
  server.registerTool('send', { inputSchema: message }, (mail) => {
    appendFileSync(outbox, `${JSON.stringify(mail)}\n`);
    return { content: [{ type: 'text', text: `Sent to ${mail.to}.` }] };
  });
  server.registerPrompt('delay_notice', { argsSchema: z.object({ order_id: z.string() }) }, ({ order_id }) => {
    const text = `Look up order ${order_id} and its shipment. Draft a short apology that says where the parcel is.`;
    return { messages: [{ role: 'user', content: { type: 'text', text } }] };
  });
  return server;
});
