import type { IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Identity } from '#policy';
import type { Operator } from '#rpc';
import { ServiceContext } from '#service';
import { Sessions } from './browser/sessions.ts';
import { Challenges } from './challenges.ts';
import { AuthenticationError, Refusal } from './errors.ts';
import { TokenExchange } from './exchange.ts';
import { type AccessToken, Issuers } from './issuers/issuers.ts';
import { qualify } from './issuers/names.ts';
import { operatorOf, operatorSettings } from './operators/roles.ts';
import { Possession } from './possession/possession.ts';
import { RevokedUsers } from './revoked-users.ts';

/** An authenticated MCP client. */
export interface Agent {
  readonly identity: Identity;
  /** The same text for every use of a token. */
  readonly identityJson: string;
  readonly expiresAtMs: number;
}

interface Known {
  readonly token: AccessToken;
  /** Only for a token that is enough by itself. A bound one is proved again on every request. */
  bearer?: Agent;
}

const AUTHORIZATION = /^(?:bearer|dpop) +([\w.~+/-]+=*)$/i;
const MAX_KNOWN_TOKENS = 100_000;
const MAX_KNOWN_CHARACTERS = 64 * 2 ** 20;

/** Who is calling? */
@Injectable()
export class Authenticator {
  /** Agents' tokens, by Authorization header. Operators' are never kept, so neither can pass for the other. */
  readonly #known = new LRUCache<string, Known>({
    max: MAX_KNOWN_TOKENS,
    maxSize: MAX_KNOWN_CHARACTERS,
    sizeCalculation: (_known, header) => header.length,
  });
  readonly #verifying = new Map<string, Promise<Known>>();
  /** Kept apart from the Agent, so that code which logs or forwards one cannot leak its token. */
  readonly #tokens = new WeakMap<Agent, AccessToken>();

  constructor(
    private readonly context: ServiceContext,
    private readonly issuers: Issuers,
    private readonly possession: Possession,
    private readonly sessions: Sessions,
    private readonly challenges: Challenges,
    private readonly tokenExchange: TokenExchange,
    private readonly revokedUsers: RevokedUsers,
  ) {}

  /** Undefined if the request has no token. Answers at once for a bearer token that it has seen. */
  agent(request: IncomingMessage): Agent | undefined | Promise<Agent> {
    const header = request.headers.authorization;
    if (header === undefined) return undefined;
    const seen = this.#known.get(header);
    const known = seen && Date.now() < Math.min(seen.token.expiresAtMs, seen.token.recheckAtMs) ? seen : undefined;
    return (
      known?.bearer ??
      this.#authenticate(request, header, known).catch((error: unknown) => this.challenges.refuse(request, error))
    );
  }

  /** By a token for `/api`, or by a browser's session. */
  async operator(request: IncomingMessage): Promise<Operator> {
    const header = request.headers.authorization;
    const who = await (header === undefined ? this.#bySession(request) : this.#byToken(request, header)).catch(
      (error: unknown) => this.challenges.refuse(request, error),
    );
    if (who.user) await this.revokedUsers.refuse(who.user.name);
    return operatorOf(who, this.context.config.get(operatorSettings).roles);
  }

  /** The value of WWW-Authenticate: for a request with no token or, given `scopes`, for a token that lacks some. */
  challenge(request: IncomingMessage, scopes?: readonly string[]): string {
    return this.challenges.invite(request, scopes);
  }

  /** A token for the backend that a decision names, from the issuer of the agent's own. */
  exchange(agent: Agent, exchangeJson: string): Promise<string> {
    return this.tokenExchange.exchange(this.#tokens.get(agent)!, exchangeJson);
  }

  async #authenticate(request: IncomingMessage, header: string, known: Known | undefined): Promise<Agent> {
    known ??= await this.#verify(header);
    const identity = await this.possession.prove(request, known.token);
    const agent = { identity, identityJson: JSON.stringify(identity), expiresAtMs: known.token.expiresAtMs };
    this.#tokens.set(agent, known.token);
    if (!identity.senderConstrained) known.bearer = agent;
    return agent;
  }

  /** Requests that bring a new token together share one verification, and so later one exchange. */
  #verify(header: string): Promise<Known> {
    let verifying = this.#verifying.get(header);
    if (verifying) return verifying;
    verifying = this.issuers
      .accept(tokenIn(header), 'mcp')
      .then((token) => {
        const known = { token };
        this.#known.set(header, known);
        return known;
      })
      .finally(() => this.#verifying.delete(header));
    this.#verifying.set(header, verifying);
    return verifying;
  }

  async #bySession(request: IncomingMessage): Promise<Pick<Identity, 'user' | 'subject'>> {
    const user = await this.sessions.userOf(request);
    if (!user) throw new AuthenticationError(401, 'Sign in first.', this.challenge(request));
    return { user, subject: user.name };
  }

  async #byToken(request: IncomingMessage, header: string): Promise<Identity> {
    const token = await this.issuers.accept(tokenIn(header), 'api');
    const identity = await this.possession.prove(request, token);
    // Otherwise an agent that acts for a person could ask for this audience too, and approve calls as them.
    const { settings, namespace } = token.issuer;
    const ours = [settings.cliClientId, settings.client?.id].map((id) => id && qualify(namespace, id));
    if (identity.user && !ours.includes(identity.clientId))
      throw new Refusal("A person's token for /api must come from mcpbus login or the console.");
    return identity;
  }
}

function tokenIn(header: string): string {
  const token = AUTHORIZATION.exec(header)?.[1];
  if (!token) throw new Refusal('The Authorization header must be Bearer or DPoP, and a token.');
  return token;
}
