import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { freePort } from '../../apps/cli/src/dev/free-port.ts';
import { eventually } from '../../test/support/eventually.ts';
import { type Bench, serverScript, type Target } from './bench.ts';
import { type McpCall, mcpWorkload } from './mcp.ts';
import { childrenOf } from './usage.ts';

/** Something to compare the bus with. */
export type Peer = (name: string, call: McpCall) => Promise<Target>;

interface Server {
  readonly url: string;
  readonly pid: number;
}

export function direct(backend: Server): Peer {
  return async (name, call) => ({
    name,
    ...(await mcpWorkload(backend.url, call)),
    processes: () => ({ backend: [backend.pid] }),
  });
}

export async function startRelay(bench: Bench, backend: Server): Promise<Peer> {
  const relay = await bench.serve('relay', { UPSTREAM: backend.url });
  const processes = { relay: [relay.pid], backend: [backend.pid] };
  return async (name, call) => ({ name, ...(await mcpWorkload(relay.url, call)), processes: () => processes });
}

/** `mcp-proxy` in its fastest command-line mode. It checks a static key, and reaches the echo server over stdio. */
export async function startMcpProxy(bench: Bench, env: Record<string, string> = {}): Promise<Peer> {
  const [port, key] = [await freePort(), randomUUID()];
  const script = fileURLToPath(
    new URL('node_modules/mcp-proxy/dist/bin/mcp-proxy.mjs', import.meta.resolve('#package')),
  );
  const flags = ['--host=127.0.0.1', `--port=${port}`, '--server=stream', '--no-eventStore', `--apiKey=${key}`];
  const child = spawn(process.execPath, [script, ...flags, '--', process.execPath, serverScript('echo'), '--stdio'], {
    env: { ...process.env, ...env },
    stdio: 'ignore',
  });
  bench.defer(() => void child.kill('SIGKILL'));
  await eventually(() => fetch(`http://127.0.0.1:${port}/ping`));
  const processes = { proxy: [child.pid as number], backend: childrenOf(child.pid as number) };
  return async (name, call) => ({
    name,
    ...(await mcpWorkload(`http://127.0.0.1:${port}/mcp`, call, { 'x-api-key': key })),
    processes: () => processes,
  });
}
