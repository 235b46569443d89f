import { spawn } from 'node:child_process';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const server = new McpServer({ name: 'stdio', version: '1' });
const says = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });

server.registerTool('self', {}, () => says({ pid: process.pid, env: process.env }));
server.registerTool('crash', {}, () => process.exit(3));
server.registerTool('large', {}, () => says('x'.repeat(300_000)));
server.registerTool('fork', {}, () => says({ pid: spawn('sleep', ['300'], { stdio: 'ignore' }).pid }));
server.registerTool('garble', {}, () => {
  console.log(`{"jsonrpc":"2.0","method":"ping","id":${'['.repeat(30_000)}${']'.repeat(30_000)}}`);
  return says('still here');
});
server.registerTool('ask', {}, async () => {
  const requestedSchema = { type: 'object', properties: { name: { type: 'string' } } };
  return says((await server.server.elicitInput({ message: 'Who are you?', requestedSchema })).content);
});

console.log('A line that is no message.');
await server.connect(new StdioServerTransport());
