import { randomPKCECodeVerifier } from 'openid-client';
import type { AuthOf, Backend } from '#documents';
import type { Keyring } from '#keyring';
import { Code, RpcError } from '#rpc';
import { type Secrets, type ServiceContext, urlSettings } from '#service';
import type { CredentialSource } from '../credential.ts';
import { Accounts } from './accounts.ts';
import { AuthorizationServer } from './authorization-server.ts';
import { type Holder, type Tokens, Vault } from './vault.ts';

/** A consent that has left for the backend's authorization server. It travels, sealed, as `state`. */
interface Pending extends Holder {
  verifier: string;
  terms: string;
}

const STEP_SECONDS = 900;

/** How the users of one domain connect and disconnect their accounts. Any replica can take any step. */
export class Connections {
  readonly #backends = new Map<string, Accounts>();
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
    const pages = `${this.context.config.get(urlSettings)}/connect/${this.domain}`;
    // Each backend has its own redirect URI, so that a code cannot be led to another's token endpoint.
    const server = new AuthorizationServer(backend, auth, `${pages}/${backend.name}/callback`, this.secrets);
    const linkFor = async (holder: Holder): Promise<string> =>
      `${pages}?ticket=${await this.keyring.seal(`ticket ${this.domain}`, holder, STEP_SECONDS)}`;
    const accounts = new Accounts(backend.name, server, this.#vault, discovery, linkFor);
    this.#backends.set(backend.name, accounts);
    this.#vault.followKeyRotation();
    return accounts;
  }

  async begin(user: string, ticket: string): Promise<{ connection: Holder; scopes: string[]; authorizationUrl: string }> {
    const connection = await this.#openFor<Holder>(user, 'ticket', ticket);
    const { server } = this.#accountsAt(connection.backend);
    const pending: Pending = { ...connection, verifier: randomPKCECodeVerifier(), terms: server.terms };
    const state = await this.keyring.seal(`state ${this.domain}`, pending, STEP_SECONDS);
    return { connection, scopes: server.scopes, authorizationUrl: await server.authorizationUrl(state, pending.verifier) };
  }

  async finish(user: string, backend: string, state: string, code: string): Promise<Holder> {
    const { verifier, terms, ...holder } = await this.#openFor<Pending>(user, 'state', state);
    const accounts = this.#accountsAt(backend);
    if (holder.backend !== backend || terms !== accounts.server.terms) throw stale();
    const tokens = await accounts.server.redeem(code, verifier).catch((error: unknown) => {
      this.context.log.warn({ err: error, backend }, 'a user could not connect their account');
      throw new RpcError(Code.UNAVAILABLE, 'The backend gave no token. Ask the agent for a new link.');
    });
    await this.#vault.save(holder, tokens);
    accounts.forget(holder);
    this.context.log.info(holder, 'a user connected their account');
    return holder;
  }

  async of(user: string): Promise<Holder[]> {
    return this.#backends.size > 0 ? this.#vault.holdersOf(user) : [];
  }

  async disconnect(holder: Holder): Promise<void> {
    let erased: Tokens | undefined;
    await this.#vault.change(holder, async (tokens) => void (erased = tokens));
    const accounts = this.#backends.get(holder.backend);
    accounts?.forget(holder);
    if (!erased) return;
    this.context.log.info(holder, 'a user disconnected their account');
    await accounts?.server.revoke(erased).catch((error: unknown) => {
      this.context.log.warn({ err: error, ...holder }, 'a backend did not revoke a token');
    });
  }

  close(): Promise<void> {
    return this.#vault.close();
  }

  /** Both ends are checked, or one user could have another finish a consent, and get their account. */
  async #openFor<Content extends Holder>(user: string, purpose: 'ticket' | 'state', sealed: string): Promise<Content> {
    const content = await this.keyring.open<Content>(`${purpose} ${this.domain}`, sealed);
    if (!content) throw stale();
    if (content.user === user) return content;
    this.context.log.warn({ user, madeFor: content.user, backend: content.backend }, "a user opened another's consent link");
    throw new RpcError(Code.PERMISSION_DENIED, `This link was made for another user, and you are signed in as ${user}.`);
  }

  #accountsAt(backend: string): Accounts {
    const accounts = this.#backends.get(backend);
    if (!accounts) throw stale();
    return accounts;
  }
}

function stale(): RpcError {
  return new RpcError(Code.INVALID_ARGUMENT, 'This link is no longer good. Ask the agent for a new one.');
}
