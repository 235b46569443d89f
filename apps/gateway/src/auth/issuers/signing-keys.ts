import { createLocalJWKSet, type CryptoKey, errors, type JSONWebKeySet, type JWSHeaderParameters } from 'jose';
import type { Logger } from 'pino';
import { providerUnavailable } from '../errors.ts';

const REFRESH_AFTER_MS = 5 * 60_000;
/** How long an outage of the provider is ridden out. */
const USABLE_FOR_MS = 24 * 3_600_000;
/** Anyone can send a token with an unknown key id, so they cannot make the gateway ask more often than this. */
const ATTEMPT_GAP_MS = 1000;

/** An issuer's public keys. jose's remote key set is not used because it fails as soon as a refresh does. */
export class SigningKeys {
  #keys: ReturnType<typeof createLocalJWKSet> | undefined;
  #loadedAt = -Infinity;
  #attempt = { startedAt: -Infinity, succeeded: Promise.resolve(false) };

  constructor(
    private readonly load: () => Promise<JSONWebKeySet>,
    private readonly log: Pick<Logger, 'warn'>,
    private readonly now = Date.now,
  ) {}

  readonly find = async (header: JWSHeaderParameters): Promise<CryptoKey> => {
    const age = this.now() - this.#loadedAt;
    if (age > USABLE_FOR_MS) await this.#refreshOrFail();
    else if (age > REFRESH_AFTER_MS) void this.#refresh();
    try {
      return await this.#keys!(header);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      await this.#refreshOrFail();
      return this.#keys!(header);
    }
  };

  async #refreshOrFail(): Promise<void> {
    if (!(await this.#refresh())) throw providerUnavailable();
  }

  #refresh(): Promise<boolean> {
    if (this.now() - this.#attempt.startedAt >= ATTEMPT_GAP_MS)
      this.#attempt = { startedAt: this.now(), succeeded: this.#replace() };
    return this.#attempt.succeeded;
  }

  async #replace(): Promise<boolean> {
    try {
      this.#keys = createLocalJWKSet(await this.load());
      this.#loadedAt = this.now();
      return true;
    } catch (error) {
      this.log.warn({ err: error }, 'could not load the keys of an identity provider');
      return false;
    }
  }
}
