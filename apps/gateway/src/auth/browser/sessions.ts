import type { IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import { durationMs } from '#documents';
import type { User } from '#policy';
import { ServiceContext, urlSettings } from '#service';
import { AuthenticationError } from '../errors.ts';
import { operatorSettings } from '../operators/roles.ts';
import { SealedCookies } from './cookies.ts';

const COOKIE = 'session';

/** Who is at a browser. A session holds a name and groups, and no token. */
@Injectable()
export class Sessions {
  readonly #origin: string;
  readonly #lifetimeSeconds: number;

  constructor(
    context: ServiceContext,
    private readonly cookies: SealedCookies,
  ) {
    this.#origin = new URL(context.config.get(urlSettings)).origin;
    this.#lifetimeSeconds = Math.ceil(durationMs(context.config.get(operatorSettings).session) / 1000);
  }

  /** Refuses a request that changes something unless one of the bus's own pages sent it. */
  async userOf(request: IncomingMessage): Promise<User | undefined> {
    const user = await this.cookies.read<User>(request, COOKIE);
    // SameSite alone would trust sibling hosts, and on loopback other ports.
    if (user && request.method !== 'GET' && request.headers.origin !== this.#origin)
      throw new AuthenticationError(403, `A session can be used only from the pages of ${this.#origin}.`);
    return user;
  }

  begin(user: User): Promise<string[]> {
    return this.cookies.write(COOKIE, user, this.#lifetimeSeconds);
  }

  end(): string[] {
    return this.cookies.erase(COOKIE);
  }
}
