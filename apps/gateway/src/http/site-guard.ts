import type { IncomingMessage, ServerResponse } from 'node:http';

const LOOPBACK = ['127.0.0.1', 'localhost', '[::1]'];

/** Keeps web pages of other sites out: by `Origin`, and by `Host`, which stops DNS rebinding. */
export class SiteGuard {
  readonly #hosts: Set<string>;
  readonly #ownOrigins: Set<string>;
  readonly #guestOrigins: Set<string>;

  constructor(publicUrl: string, allowed: { hosts: string[]; origins: string[] }) {
    const { protocol, hostname, port } = new URL(publicUrl);
    const names = LOOPBACK.includes(hostname) ? LOOPBACK : [hostname];
    this.#hosts = new Set([...names, ...allowed.hosts.map(nameOf)]);
    this.#ownOrigins = new Set(names.map((name) => new URL(`${protocol}//${name}:${port}`).origin));
    this.#guestOrigins = new Set(allowed.origins);
  }

  /** Whether the request may go on; if not, it has been answered. Guest origins get only `shared` paths. */
  admit(request: IncomingMessage, response: ServerResponse, { shared }: { shared: boolean }): boolean {
    const { host = '', origin } = request.headers;
    if (!this.#hosts.has(nameOf(host))) return refuse(response, 'This Host is not allowed. See gateway.hosts.');
    if (origin === undefined || this.#ownOrigins.has(origin)) return true;
    if (!shared || !this.#guestOrigins.has(origin))
      return refuse(response, 'This Origin is not allowed. See gateway.origins.');

    response.setHeader('access-control-allow-origin', origin).setHeader('vary', 'origin');
    response.setHeader('access-control-expose-headers', 'www-authenticate, mcp-session-id, retry-after, dpop-nonce');
    if (request.method !== 'OPTIONS') return true;
    response.setHeader('access-control-allow-headers', request.headers['access-control-request-headers'] ?? '');
    response.writeHead(204, { 'access-control-allow-methods': 'GET, POST, DELETE' }).end();
    return false;
  }
}

function nameOf(host: string): string {
  return host.replace(/:\d+$/, '').toLowerCase();
}

function refuse(response: ServerResponse, message: string): false {
  response.writeHead(403, { 'content-type': 'application/json', connection: 'close' });
  response.end(JSON.stringify({ jsonrpc: '2.0', id: null, error: { code: -32600, message } }));
  return false;
}
