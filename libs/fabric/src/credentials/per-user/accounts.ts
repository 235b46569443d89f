import { LRUCache } from 'lru-cache';
import { BackendFailure } from '../../adapters/failure.ts';
import { type Caller, ConnectRequired, type Credential, type CredentialSource, partitionOf } from '../credential.ts';
import { bearerCredential } from '../stored.ts';
import type { AuthorizationServer } from './authorization-server.ts';
import type { Holder, Tokens, Vault } from './vault.ts';

/** How long a replica that missed a disconnection can go on using the token. */
const HELD_FOR_MS = 30_000;

/** The accounts that users have connected at one backend. */
export class Accounts implements CredentialSource {
  readonly #held = new LRUCache<string, Credential, Holder>({
    maxSize: 50_000,
    sizeCalculation: () => 1,
    ttl: HELD_FOR_MS,
    fetchMethod: async (partition, _stale, { context: holder, options }) => {
      const tokens = await this.#current(holder);
      if (!tokens) throw new ConnectRequired(await this.linkFor(holder));
      options.ttl = Math.max(1, Math.min(HELD_FOR_MS, (tokens.renewAtMs ?? Infinity) - Date.now()));
      const credential = bearerCredential(tokens.access, partition);
      this.#origins.set(credential, { holder, access: tokens.access });
      return credential;
    },
  });
  readonly #origins = new WeakMap<Credential, { holder: Holder; access: string }>();

  constructor(
    readonly backend: string,
    readonly server: AuthorizationServer,
    private readonly vault: Vault,
    private readonly discovery: CredentialSource | undefined,
    private readonly linkFor: (holder: Holder) => Promise<string>,
  ) {}

  forCall(caller: Caller): Credential | Promise<Credential> {
    if (!caller.user) throw new BackendFailure('not_sent', 'This backend acts for a user, and the call names none.');
    const partition = partitionOf(caller);
    const holder = { user: caller.user.name, backend: this.backend, client: caller.client };
    return this.#held.get(partition) ?? this.#held.forceFetch(partition, { context: holder });
  }

  forProbe(): ReturnType<CredentialSource['forProbe']> {
    return this.discovery?.forProbe();
  }

  async refused(credential: Credential): Promise<boolean> {
    const origin = this.#origins.get(credential);
    if (!origin) return false;
    await this.#renewIf(origin.holder, ({ access }) => access === origin.access);
    if (this.#held.peek(credential.partition) === credential) this.#held.delete(credential.partition);
    return true;
  }

  forget({ client, user }: Holder): void {
    this.#held.delete(partitionOf({ client, user: { name: user } }));
  }

  async #current(holder: Holder): Promise<Tokens | undefined> {
    const isDue = ({ renewAtMs = Infinity }: Tokens): boolean => renewAtMs <= Date.now();
    const stored = await this.vault.find(holder);
    if (stored?.terms !== this.server.terms) return undefined;
    const tokens = isDue(stored) ? await this.#renewIf(holder, isDue) : stored;
    return tokens?.terms === this.server.terms ? tokens : undefined;
  }

  /** `isSpent` is asked under the lock: another replica may have just refreshed, and a refresh token is good once. */
  #renewIf(holder: Holder, isSpent: (tokens: Tokens) => boolean): Promise<Tokens | undefined> {
    return this.vault.change(holder, async (tokens) =>
      tokens?.terms === this.server.terms && isSpent(tokens) ? this.server.refresh(tokens) : tokens,
    );
  }
}
