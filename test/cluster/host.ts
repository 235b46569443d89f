import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { Agent, get } from 'node:http';
import type { Server, Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { root } from '../support/cli.ts';
import type { SocketRequest } from './socket-agent.ts';

export interface RunOptions {
  env?: Record<string, string>;
  uid?: number;
  stdio?: SpawnOptions['stdio'];
}

/** The kernel kills such a process when we die, however we die. A namespace goes with its last process. */
export const TIED_TO_US = ['setpriv', '--pdeathsig=KILL'];
export const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;

/** A set of namespaces, kept by one idle process. Nothing in it has a route to this machine's own network. */
export class Host {
  readonly #children = new Set<ChildProcess>();
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  #socketAgent: ChildProcess | undefined;
  #lastId = 0;

  constructor(
    readonly name: string,
    readonly address: string,
    private readonly holder: ChildProcess,
  ) {
    this.#track(holder);
  }

  get pid(): number {
    return this.holder.pid!;
  }

  spawn(command: string[], { env, uid, stdio }: RunOptions = {}): ChildProcess {
    const enter = [`--target=${this.pid}`, '--net', '--mount', '--uts', '--ipc', `--wd=${uid ? '/' : root}`];
    const user = uid ? [`--reuid=${uid}`, `--regid=${uid}`, '--clear-groups'] : [];
    const environment = { PATH, LC_ALL: 'C', NODE_COMPILE_CACHE: join(root, 'dist/.compile-cache'), ...env };
    return this.#track(spawn('nsenter', [...enter, ...TIED_TO_US, ...user, ...command], { env: environment, stdio }));
  }

  /** Runs a command to its end, and gives its output. */
  async run(command: string[], { input, ...options }: RunOptions & { input?: string } = {}): Promise<string> {
    const child = this.spawn(command, options);
    child.stdin!.on('error', () => {}).end(input);
    const [output, errors, [status]] = await Promise.all([
      text(child.stdout!),
      text(child.stderr!),
      once(child, 'exit'),
    ]);
    if (status !== 0) throw new Error(`${command.join(' ')} failed on ${this.name}:\n${output}${errors}`);
    return output;
  }

  /** Starts a program, and resolves when it has printed `ready`. */
  async serve(command: string[], options?: RunOptions): Promise<ChildProcess> {
    const child = this.spawn(command, options);
    await untilReady(child);
    return child;
  }

  async nft(rules: string): Promise<void> {
    await this.run(['nft', '-f', '-'], { input: rules });
  }

  /** A listening socket of this host, for a server that runs in our own process. */
  listen(port: number): Promise<Server> {
    return this.#socket({ port }) as Promise<Server>;
  }

  connect(address: string, port: number): Promise<Socket> {
    return this.#socket({ address, port }) as Promise<Socket>;
  }

  /** Whether packets get through. A port that is closed, and says so, has been reached. */
  reaches(address: string, port: number): Promise<boolean> {
    return this.connect(address, port).then(
      (socket) => Boolean(socket.destroy()),
      ({ code }) => code === 'ECONNREFUSED',
    );
  }

  /** Makes our HTTP requests come from this host. */
  httpAgent(): Agent {
    const agent = new Agent({ keepAlive: true });
    agent.createConnection = ({ host, port }, done) =>
      void this.connect(host!, Number(port)).then(
        (socket) => done!(null, socket.setNoDelay()),
        (error) => done!(error, undefined as never),
      );
    return agent;
  }

  async get(url: string, headers = {}): Promise<{ status: number; body: string }> {
    const request = get(url, { agent: this.httpAgent(), headers: { connection: 'close', ...headers } });
    const [response] = await once(request, 'response');
    return { status: response.statusCode, body: await text(response) };
  }

  async remove(): Promise<void> {
    await Promise.all([...this.#children].filter((child) => child.kill('SIGKILL')).map((child) => once(child, 'exit')));
  }

  #track(child: ChildProcess): ChildProcess {
    this.#children.add(child);
    return child.once('exit', () => this.#children.delete(child));
  }

  #socket(request: Omit<SocketRequest, 'id'>): Promise<unknown> {
    this.#socketAgent ??= this.spawn([process.execPath, 'dist/test/cluster/socket-agent.js'], {
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    }).on('message', ({ id, code }: { id: number; code?: string }, handle) => {
      const waiting = this.#waiting.get(id);
      this.#waiting.delete(id);
      if (handle) waiting?.resolve(handle);
      else waiting?.reject(Object.assign(new Error(`${code} on ${this.name}`), { code }));
    });
    const answer = Promise.withResolvers();
    this.#waiting.set(++this.#lastId, answer);
    this.#socketAgent.send({ id: this.#lastId, ...request }, (error) => error && answer.reject(error));
    return answer.promise;
  }
}

export function untilReady(child: ChildProcess): Promise<void> {
  return new Promise((resolve, reject) => {
    let output = '';
    child.stderr!.on('data', (chunk) => (output += chunk));
    child.stdout!.on('data', (chunk) => /^ready/m.test(String(chunk)) && resolve());
    child.on('error', reject).on('close', () => reject(new Error(`${child.spawnargs.join(' ')} ended:\n${output}`)));
  });
}
