import { readFile } from 'node:fs/promises';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { allowInsecureRequests, clientCredentialsGrant, Configuration } from 'openid-client';
import { clientSecret, reuseMs } from '#oauth';
import { ConfigError, ServiceContext, urlSettings } from '#service';
import { Definitions } from '../definitions.ts';
import { orchestratorSettings } from '../settings.ts';

/** Tokens of the clients that journeys run as. The deployment gives the means: no document can. */
@Injectable()
export class Tokens {
  /** By the client's name and the scopes, with spaces between. */
  readonly #held = new LRUCache<string, string>({
    max: 10_000,
    ttl: reuseMs(),
    fetchMethod: async (key, _stale, { options }) => {
      const [client = '', ...scopes] = key.split(' ');
      const { token, expiresInSeconds } = await this.#obtain(client, scopes);
      options.ttl = reuseMs(expiresInSeconds);
      return token;
    },
  });

  constructor(
    private readonly context: ServiceContext,
    private readonly definitions: Definitions,
  ) {}

  get(client: string, scopes: readonly string[]): Promise<string> {
    return this.#held.forceFetch([client, ...scopes].join(' '));
  }

  forget(client: string, scopes: readonly string[]): void {
    this.#held.delete([client, ...scopes].join(' '));
  }

  async #obtain(client: string, scopes: string[]): Promise<{ token: string; expiresInSeconds?: number | undefined }> {
    const { config, keys } = this.context;
    const { tokenUrl, tokenParameters, clients } = config.get(orchestratorSettings);
    const { tokenFile, clientId = this.definitions.catalog.get('Client', client)?.clientId?.[0] } =
      clients[client] ?? {};
    if (tokenFile) return { token: (await readFile(tokenFile, 'utf8')).trim() };
    if (!tokenUrl) throw new ConfigError(`To run as ${client}, set orchestrator.tokenUrl or give it a tokenFile.`);

    const server = { issuer: tokenUrl, token_endpoint: tokenUrl };
    const oauth = new Configuration(server, clientId ?? client, undefined, clientSecret(keys.get(`client-${client}`)));
    if (tokenUrl.startsWith('http:')) allowInsecureRequests(oauth);
    const answer = await clientCredentialsGrant(oauth, {
      ...(tokenParameters ?? { resource: `${config.get(urlSettings)}/mcp` }),
      ...(scopes.length > 0 && { scope: scopes.join(' ') }),
    });
    return { token: answer.access_token, expiresInSeconds: answer.expires_in };
  }
}
