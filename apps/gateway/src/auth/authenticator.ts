import type { IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Identity } from '#policy';
import type { Operator } from '#rpc';
import { ServiceContext } from '#service';
import { Challenges } from './challenges.ts';
import { AuthenticationError, Refusal } from './errors.ts';
import { TokenExchange } from './exchange.ts';
import type { Door } from './issuers/issuer.ts';
import { type AccessToken, Issuers } from './issuers/issuers.ts';
import { qualify } from './issuers/names.ts';
import { operatorOf, operatorSettings } from './operators/roles.ts';

/** An authenticated MCP client. */
export interface Agent {
  readonly identity: Identity;
  /** The same text for every use of a token. */
  readonly identityJson: string;
  readonly expiresAtMs: number;
}

interface Known {
  readonly agent: Agent;
  readonly token: AccessToken;
  readonly untilMs: number;
}

const AUTHORIZATION = /^(bearer) +([\w.~+/-]+=*)$/i;
const MAX_KNOWN_TOKENS = 100_000;
const MAX_KNOWN_CHARACTERS = 64 * 2 ** 20;

/** Who is calling? */
@Injectable()
export class Authenticator {
  /** By Authorization header. Only `/mcp` is busy enough to need it, so no entry can be mistaken for an operator's. */
  readonly #known = new LRUCache<string, Known>({
    max: MAX_KNOWN_TOKENS,
    maxSize: MAX_KNOWN_CHARACTERS,
    sizeCalculation: (_known, header) => header.length,
  });
  /** Kept apart from the Agent, so that code which logs or forwards one cannot leak its token. */
  readonly #tokens = new WeakMap<Agent, AccessToken>();

  constructor(
    private readonly context: ServiceContext,
    private readonly issuers: Issuers,
    private readonly challenges: Challenges,
    private readonly tokenExchange: TokenExchange,
  ) {
    context.config.get(operatorSettings);
  }

  /** Undefined if the request has no token. Answers at once for a bearer token that it has seen. */
  agent(request: IncomingMessage): Agent | undefined | Promise<Agent> {
    const header = request.headers.authorization;
    if (header === undefined) return undefined;
    const known = this.#known.get(header);
    if (known && Date.now() < known.untilMs) return known.agent;
    return this.#learn(header).catch((error: unknown) => this.challenges.refuse(request, error));
  }

  async operator(request: IncomingMessage): Promise<Operator> {
    const identity = await this.#operatorIdentity(request).catch((error: unknown) =>
      this.challenges.refuse(request, error),
    );
    return operatorOf(identity, this.context.config.get(operatorSettings).roles);
  }

  /** The value of WWW-Authenticate: for a request with no token or, given `scopes`, for a token that lacks some. */
  challenge(request: IncomingMessage, scopes?: readonly string[]): string {
    return this.challenges.invite(request, scopes);
  }

  /** A token for the backend that a decision names, from the issuer of the agent's own. */
  exchange(agent: Agent, exchangeJson: string): Promise<string> {
    return this.tokenExchange.exchange(this.#tokens.get(agent)!, exchangeJson);
  }

  async #learn(header: string): Promise<Agent> {
    const token = await this.#accept(header, 'mcp');
    const { identity, expiresAtMs, recheckAtMs } = token;
    const agent = { identity, identityJson: JSON.stringify(identity), expiresAtMs };
    this.#tokens.set(agent, token);
    this.#known.set(header, { agent, token, untilMs: Math.min(expiresAtMs, recheckAtMs) });
    return agent;
  }

  async #operatorIdentity(request: IncomingMessage): Promise<Identity> {
    const header = request.headers.authorization;
    if (header === undefined) throw new AuthenticationError(401, 'Sign in first.', this.challenge(request));
    const { identity, issuer } = await this.#accept(header, 'api');
    // Otherwise an agent that acts for a person could ask for this audience too, and approve its own calls as them.
    const { cliClientId, client } = issuer.settings;
    const ours = [cliClientId, client?.id].map((id) => id && qualify(issuer.namespace, id));
    if (identity.user && !ours.includes(identity.clientId))
      throw new Refusal("A person's token for /api must come from mcpbus login or the console.");
    return identity;
  }

  async #accept(header: string, door: Door): Promise<AccessToken> {
    const [, , value] = AUTHORIZATION.exec(header) ?? [];
    if (!value) throw new Refusal('The Authorization header must be "Bearer" and a token.');
    const token = await this.issuers.accept(value, door);
    if (token.claims.cnf) throw new Refusal('The token is bound to a key, and comes with no proof.');
    return token;
  }
}
