import { randomPKCECodeVerifier } from 'openid-client';
import type { AuthOf, Backend } from '#documents';
import { digestOf, type JsonObject } from '#json';
import type { Keyring } from '#keyring';
import { Code, RpcError } from '#rpc';
import { type Secrets, type ServiceContext, urlSettings } from '#service';
import type { CredentialSource } from '../credential.ts';
import { Accounts } from './accounts.ts';
import { AuthorizationServer } from './authorization-server.ts';
import { type Holder, type Tokens, Vault } from './vault.ts';

/** What a link holds, sealed. */
interface Ticket {
  holder: Holder;
  /** The definition of the Backend that the call was judged by. */
  definition: string;
}

/** A consent that has left for the backend's authorization server. It travels, sealed, as `state`. */
interface Pending extends Ticket {
  verifier: string;
}

const STEP_SECONDS = 900;

/** How the users of one domain connect and disconnect their accounts. Any replica can take any step. */
export class Connections {
  /** By digest and not by name, since a Backend is also opened to be probed before it is active. */
  readonly #definitions = new Map<string, Accounts>();
  readonly #vault: Vault;

  constructor(
    private readonly context: ServiceContext,
    private readonly keyring: Keyring,
    private readonly secrets: Secrets,
    private readonly domain: string,
  ) {
    this.#vault = new Vault(context, keyring, domain);
  }

  open(backend: Backend, auth: AuthOf<'per-user'>, discovery: CredentialSource | undefined): CredentialSource {
    const definition = digestOf(backend as JsonObject);
    const opened = this.#definitions.get(definition);
    if (opened) return opened;
    const pages = `${this.context.config.get(urlSettings)}/connect/${this.domain}`;
    // Each backend has its own redirect URI, so that a code cannot be led to another's token endpoint.
    const server = new AuthorizationServer(backend, auth, `${pages}/${backend.name}/callback`, this.secrets);
    const linkFor = async (holder: Holder): Promise<string> =>
      `${pages}?ticket=${await this.keyring.seal(`ticket ${this.domain}`, { holder, definition } satisfies Ticket, STEP_SECONDS)}`;
    const accounts = new Accounts(backend.name, server, this.#vault, discovery, linkFor);
    this.#definitions.set(definition, accounts);
    this.#vault.followKeyRotation();
    return accounts;
  }

  async begin(
    user: string,
    ticket: string,
  ): Promise<{ connection: Holder; scopes: string[]; authorizationUrl: string }> {
    const { holder, definition } = await this.#openFor<Ticket>(user, 'ticket', ticket);
    const { server } = this.#accountsOf(definition);
    const pending: Pending = { holder, definition, verifier: randomPKCECodeVerifier() };
    const state = await this.keyring.seal(`state ${this.domain}`, pending, STEP_SECONDS);
    return {
      connection: holder,
      scopes: server.scopes,
      authorizationUrl: await server.authorizationUrl(state, pending.verifier),
    };
  }

  async finish(user: string, backend: string, state: string, code: string): Promise<Holder> {
    const { holder, definition, verifier } = await this.#openFor<Pending>(user, 'state', state);
    if (holder.backend !== backend) throw stale();
    const tokens = await this.#accountsOf(definition)
      .server.redeem(code, verifier)
      .catch((error: unknown) => {
        this.context.log.warn({ err: error, backend }, 'a user could not connect their account');
        throw new RpcError(Code.UNAVAILABLE, 'The backend gave no token. Ask the agent for a new link.');
      });
    await this.#vault.save(holder, tokens);
    this.#forget(holder);
    this.context.log.info(holder, 'a user connected their account');
    return holder;
  }

  async of(user: string): Promise<Holder[]> {
    return this.#definitions.size > 0 ? this.#vault.holdersOf(user) : [];
  }

  async disconnect(holder: Holder): Promise<void> {
    let erased: Tokens | undefined;
    await this.#vault.change(holder, async (tokens) => void (erased = tokens));
    this.#forget(holder);
    if (!erased) return;
    this.context.log.info(holder, 'a user disconnected their account');
    const accounts = this.#definitions.values().find(({ server }) => server.terms === erased?.terms);
    await accounts?.server.revoke(erased).catch((error: unknown) => {
      this.context.log.warn({ err: error, ...holder }, 'a backend did not revoke a token');
    });
  }

  close(): Promise<void> {
    return this.#vault.close();
  }

  /** Both ends are checked, or one user could have another finish a consent, and get their account. */
  async #openFor<Content extends Ticket>(user: string, purpose: 'ticket' | 'state', sealed: string): Promise<Content> {
    const content = await this.keyring.open<Content>(`${purpose} ${this.domain}`, sealed);
    if (!content) throw stale();
    if (content.holder.user === user) return content;
    this.context.log.warn({ user, madeFor: content.holder }, "a user opened another's consent link");
    throw new RpcError(
      Code.PERMISSION_DENIED,
      `This link was made for another user, and you are signed in as ${user}.`,
    );
  }

  #forget(holder: Holder): void {
    for (const accounts of this.#definitions.values()) if (accounts.backend === holder.backend) accounts.forget(holder);
  }

  #accountsOf(definition: string): Accounts {
    const accounts = this.#definitions.get(definition);
    if (!accounts) throw stale();
    return accounts;
  }
}

function stale(): RpcError {
  return new RpcError(Code.INVALID_ARGUMENT, 'This link is no longer good. Ask the agent for a new one.');
}
