import { createHash, randomUUID } from 'node:crypto';
import { createParser } from 'eventsource-parser';
import { calculateJwkThumbprint, exportJWK, generateKeyPair, SignJWT } from 'jose';
import { parseJson, type JsonObject } from '#json';
import type { GlobalOptions } from '../command.ts';
import { DataFolder, findRunningStack } from '../data-folder.ts';
import { tokenMinter } from '../dev/identity-provider/mint.ts';

export interface AgentOptions extends GlobalOptions {
  user?: string;
  scope?: string[];
  dpop?: boolean;
}

export interface Tool {
  name: string;
  description?: string;
  inputSchema: { properties?: Record<string, { type?: string | string[] }>; required?: string[] };
}

type Credentials = (nonce: string | null) => Promise<Record<string, string>>;

const PROTOCOL_VERSION = '2025-11-25';

/** An MCP client of the dev stack. The SDK's own would round the long numbers of a result. */
export class DevAgent {
  #session: string | null = null;
  #nonce: string | null = null;

  private constructor(
    private readonly url: string,
    private readonly credentials: Credentials,
  ) {}

  static async connect(client: string, options: AgentOptions): Promise<DevAgent> {
    const url = `${(await findRunningStack()).url}/mcp`;
    const agent = new DevAgent(url, await credentialsFor(client, url, options));
    const clientInfo = { name: 'mcpbus-cli', version: '1' };
    await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, capabilities: {}, clientInfo });
    await agent.#post({ method: 'notifications/initialized' });
    return agent;
  }

  async tools(cursor?: string): Promise<Tool[]> {
    const page = await this.request<{ tools: Tool[]; nextCursor?: string }>('tools/list', cursor ? { cursor } : {});
    return page.nextCursor ? [...page.tools, ...(await this.tools(page.nextCursor))] : page.tools;
  }

  async request<Result>(method: string, params: JsonObject): Promise<Result> {
    const response = await this.#post({ id: randomUUID(), method, params });
    this.#session ??= response.headers.get('mcp-session-id');
    const { result, error, error_description } = (await lastMessageOf(response)) as {
      result?: Result;
      error?: { message?: string };
      error_description?: string;
    };
    if (result) return result;
    throw new Error(error?.message ?? error_description ?? `The bus answered with HTTP ${response.status}.`);
  }

  async #post(message: JsonObject): Promise<Response> {
    const headers = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': PROTOCOL_VERSION,
      ...(this.#session && { 'mcp-session-id': this.#session }),
      ...(await this.credentials(this.#nonce)),
    };
    const response = await fetch(this.url, {
      method: 'POST',
      headers,
      body: JSON.stringify({ jsonrpc: '2.0', ...message }),
    }).catch((cause: unknown) => {
      throw new Error(`No answer from ${this.url}. Has "mcpbus dev" printed that it is ready?`, { cause });
    });
    const nonce = response.headers.get('dpop-nonce') ?? this.#nonce;
    const wantsNewProof = response.status === 401 && nonce !== this.#nonce;
    this.#nonce = nonce;
    return wantsNewProof ? this.#post(message) : response;
  }
}

async function lastMessageOf(response: Response): Promise<unknown> {
  let json = await response.text();
  if (response.headers.get('content-type')?.includes('event-stream')) {
    createParser({ onEvent: ({ data }) => (json = data) }).feed(json);
  }
  return parseJson(json || '{}');
}

async function credentialsFor(client: string, url: string, options: AgentOptions): Promise<Credentials> {
  const minter = await tokenMinter(new DataFolder().root);
  const mint = (claims?: JsonObject) =>
    minter.agent(client, { user: options.user, groups: options.group, scopes: options.scope, claims });
  if (!options.dpop) return async () => ({ authorization: `Bearer ${await mint()}` });

  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const jwk = await exportJWK(publicKey);
  const token = await mint({ cnf: { jkt: await calculateJwkThumbprint(jwk) } });
  const ath = createHash('sha256').update(token).digest('base64url');
  return async (nonce) => ({
    authorization: `DPoP ${token}`,
    dpop: await new SignJWT({ htm: 'POST', htu: url, ath, jti: randomUUID(), nonce: nonce ?? undefined })
      .setProtectedHeader({ alg: 'ES256', typ: 'dpop+jwt', jwk })
      .setIssuedAt()
      .sign(privateKey),
  });
}
