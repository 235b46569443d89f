import { Injectable } from '@nestjs/common';
import { RevocationService } from '#proto/entitlements/v1/revocation';
import { ServiceContext } from '#service';
import { AuthenticationError } from './errors.ts';

const ASK = { timeoutMs: 2000 };

/** Keeps revoked users out of `/api`, where no PDP judges them. They could approve calls there, or restore themselves. */
@Injectable()
export class RevokedUsers {
  #names: ReadonlySet<string> | undefined;

  constructor(private readonly context: ServiceContext) {}

  /** Asks every time. While that fails the last answer stands, so that operators can work through an outage. */
  async refuse(name: string): Promise<void> {
    const answer = await this.context.peers
      .client(RevocationService)
      .listRevocations({}, ASK)
      .catch(() => undefined);
    if (answer)
      this.#names = new Set(answer.revocations.filter(({ kind }) => kind === 'user').map((user) => user.name));
    if (!this.#names)
      throw new AuthenticationError(503, 'The entitlements service cannot be reached. Try again shortly.');
    if (this.#names.has(name)) throw new AuthenticationError(403, `${name} has been revoked.`);
  }
}
