import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { create, toBinary } from '@bufbuild/protobuf';
import { FieldDescriptorProto_Type, FileDescriptorSetSchema, StringValueSchema } from '@bufbuild/protobuf/wkt';
import { Client, credentials } from '@grpc/grpc-js';
import pg from 'pg';
import { Pool } from 'undici';
import { startPostgres } from '../../apps/cli/src/dev/postgres.ts';
import { temporaryFolder } from '../../test/support/temporary-folder.ts';
import { serverScript, type Bench } from './bench.ts';

/** A backend of one type that echoes a message. */
export interface EchoBackend {
  readonly name: string;
  /** The fields of its Backend, and the `call` of its capability. */
  readonly backend: object;
  readonly call: object;
  /** The same call with the protocol's usual client. Resolves with text that holds the message. */
  readonly direct: (message: string) => Promise<string>;
}

export const STDIO_ECHO = { command: process.execPath, args: [serverScript('echo'), '--stdio'] };

export function documentsOf({ name, backend, call }: Omit<EchoBackend, 'direct'>, more: object = {}): object[] {
  const input = { type: 'object', properties: { message: { type: 'string' } }, required: ['message'] };
  const description = 'Returns the message that it is given.';
  return [
    { kind: 'Backend', name, domain: 'bench', owner: 'bench@example.com', ...backend },
    {
      kind: 'Capability',
      name: `bench.${name}`,
      alias: name,
      backend: name,
      description,
      risk: 'R1',
      input,
      call,
      ...more,
    },
  ];
}

export async function startHttpBackends(bench: Bench): Promise<Record<'rest' | 'soap' | 'handler', EchoBackend>> {
  const { url } = await bench.serve('rest-and-soap');
  const pool = bench.adopt(new Pool(url), (it) => it.destroy());
  const post = async (path: string, body: string) => (await pool.request({ method: 'POST', path, body })).body.text();
  const rest = (message: string) => post('/rest', JSON.stringify({ message }));
  const envelope = (message: string) =>
    `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body><Echo><message>${message}</message></Echo></s:Body></s:Envelope>`;
  return {
    rest: { name: 'rest', backend: { type: 'rest', url }, call: { method: 'POST', path: '/rest' }, direct: rest },
    soap: {
      name: 'soap',
      backend: { type: 'soap', url: `${url}/soap` },
      call: { operation: 'Echo' },
      direct: (message) => post('/soap', envelope(message)),
    },
    handler: {
      name: 'handler',
      backend: { type: 'handler' },
      call: { handler: 'echo', uses: ['bench.rest'] },
      direct: rest,
    },
  };
}

export async function startSqlBackend(bench: Bench): Promise<EchoBackend & { password: string }> {
  const { url } = bench.adopt(await startPostgres(`${temporaryFolder()}/postgres`), (it) => it.stop());
  const pool = bench.adopt(new pg.Pool({ connectionString: url }), (it) => it.end());
  pool.on('error', () => {}); // At the end, the server can stop before the pool has closed its connections.
  const { host, pathname, username, password } = new URL(url);
  return {
    name: 'sql',
    password,
    backend: { type: 'sql', url: `postgres://${host}${pathname}`, auth: { type: 'basic', username, secret: 'sql' } },
    call: { statement: 'SELECT :message::text AS message' },
    direct: async (message) => JSON.stringify((await pool.query('SELECT $1::text AS message', [message])).rows),
  };
}

export async function startGrpcBackend(bench: Bench): Promise<EchoBackend> {
  const { url } = await bench.serve('grpc');
  const client = bench.adopt(new Client(new URL(url).host, credentials.createInsecure()), (it) => it.close());
  const note = {
    name: 'Note',
    field: [{ name: 'message', jsonName: 'message', number: 1, type: FieldDescriptorProto_Type.STRING }],
  };
  const service = { name: 'Echo', method: [{ name: 'Echo', inputType: '.bench.Note', outputType: '.bench.Note' }] };
  const file = { name: 'echo.proto', package: 'bench', syntax: 'proto3', messageType: [note], service: [service] };
  const descriptors = toBinary(FileDescriptorSetSchema, create(FileDescriptorSetSchema, { file: [file] }));
  const encode = (value: string) => Buffer.from(toBinary(StringValueSchema, create(StringValueSchema, { value })));
  return {
    name: 'grpc',
    backend: { type: 'grpc', url, descriptorSet: Buffer.from(descriptors).toString('base64') },
    call: { method: 'bench.Echo/Echo' },
    direct: (message) =>
      new Promise((resolve, reject) =>
        client.makeUnaryRequest('/bench.Echo/Echo', encode, String, message, (error, answer) =>
          error ? reject(error) : resolve(answer!),
        ),
      ),
  };
}

export function startStdioBackend(bench: Bench): EchoBackend {
  const child = bench.adopt(spawn(STDIO_ECHO.command, STDIO_ECHO.args), (it) => void it.kill());
  const waiting = new Map<string, (line: string) => void>();
  createInterface({ input: child.stdout }).on('line', (line) => {
    const { id } = JSON.parse(line) as { id: string };
    waiting.get(id)!(line);
    waiting.delete(id);
  });
  return {
    name: 'stdio',
    backend: { type: 'mcp', process: 'echo' },
    call: { tool: 'echo' },
    direct: (message) =>
      new Promise((resolve) => {
        waiting.set(message, resolve);
        const params = { name: 'echo', arguments: { message } };
        child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: message, method: 'tools/call', params })}\n`);
      }),
  };
}
