import type { IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import { ServiceContext, urlSettings } from '#service';
import { AuthenticationError, Refusal } from './errors.ts';
import { identitySettings } from './issuers/settings.ts';
import { usesDpop } from './possession/possession.ts';

const MCP_PATH = /^\/mcp(\/[a-z][a-z0-9-]*)?(?=\/?(\?|$))/;

/** Writes WWW-Authenticate, which tells a host where to get a token and what was wrong with the last one. */
@Injectable()
export class Challenges {
  readonly #url: string;
  readonly #scopes: readonly string[];

  constructor(context: ServiceContext) {
    this.#url = context.config.get(urlSettings);
    this.#scopes = context.config.get(identitySettings).scopes ?? [];
  }

  invite(request: IncomingMessage, needed?: readonly string[]): string {
    return this.#write(request, needed ? { error: 'insufficient_scope', scope: needed.join(' ') } : {});
  }

  /** Throws a Refusal as the 401 that answers this request, and any other error as it is. */
  refuse(request: IncomingMessage, error: unknown): never {
    if (!(error instanceof Refusal)) throw error;
    const challenge = this.#write(request, { error: error.code, error_description: error.message });
    throw new AuthenticationError(401, error.message, challenge, error.headers);
  }

  #write(request: IncomingMessage, details: Record<string, string>): string {
    const { url = '' } = request;
    const resource = url.startsWith('/mcp') ? (MCP_PATH.exec(url)?.[0] ?? '/mcp') : '/api';
    const parameters = {
      resource_metadata: `${this.#url}/.well-known/oauth-protected-resource${resource}`,
      scope: resource === '/api' ? '' : this.#scopes.join(' '),
      ...details,
    };
    const written = Object.entries(parameters)
      .filter(([, value]) => value)
      .map(([name, value]) => `${name}="${value.replaceAll(/[^ !#-[\]-~]/g, "'")}"`);
    return `${usesDpop(request) ? 'DPoP' : 'Bearer'} ${written.join(', ')}`;
  }
}
