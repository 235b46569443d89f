import type { IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import { parseCookie, stringifySetCookie } from 'cookie';
import { Keyring } from '#keyring';
import { ServiceContext, urlSettings } from '#service';
import { AuthenticationError } from '../errors.ts';

export const SESSION_KEY = 'browser-sessions';

/** A browser keeps 4 KB a cookie, and Node reads 16 KB of headers. */
const PART_LENGTH = 3800;
const PARTS = [0, 1, 2];

/** Cookies that scripts cannot read and browsers cannot alter. Any replica can open them, so none keeps a session. */
@Injectable()
export class SealedCookies {
  readonly #keyring: Keyring;
  readonly #secure: boolean;
  readonly #prefix: string;

  constructor(context: ServiceContext) {
    this.#keyring = new Keyring(context.keys, SESSION_KEY);
    const { protocol, port } = new URL(context.config.get(urlSettings));
    this.#secure = protocol === 'https:';
    // `__Host-` keeps sibling hosts from planting one. On loopback, every port shares the cookies.
    this.#prefix = this.#secure ? '__Host-mcpbus' : `mcpbus-${port}`;
  }

  read<Content>(request: IncomingMessage, name: string): Promise<Content | undefined> {
    const cookies = parseCookie(request.headers.cookie ?? '');
    return this.#keyring.open(name, PARTS.map((part) => cookies[`${this.#prefix}-${name}-${part}`] ?? '').join(''));
  }

  /** The values of Set-Cookie. */
  async write(name: string, content: object, lifetimeSeconds: number): Promise<string[]> {
    const sealed = await this.#keyring.seal(name, content, lifetimeSeconds);
    if (sealed.length > PARTS.length * PART_LENGTH)
      throw new AuthenticationError(
        403,
        'You are in more groups than a session can hold. Have the provider emit fewer.',
      );
    return this.#serialize(name, sealed, lifetimeSeconds);
  }

  erase(name: string): string[] {
    return this.#serialize(name, '', 0);
  }

  #serialize(name: string, text: string, maxAge: number): string[] {
    return PARTS.map((part) => {
      const value = text.slice(part * PART_LENGTH, (part + 1) * PART_LENGTH);
      const options = { httpOnly: true, sameSite: 'lax', secure: this.#secure, path: '/' } as const;
      return stringifySetCookie({
        name: `${this.#prefix}-${name}-${part}`,
        value,
        ...options,
        maxAge: value ? maxAge : 0,
      });
    });
  }
}
