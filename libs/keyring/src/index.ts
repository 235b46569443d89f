import { hkdfSync } from 'node:crypto';
import { EncryptJWT, errors, jwtDecrypt } from 'jose';
import { ConfigError, type Secrets } from '#service';

export interface DerivedKey {
  readonly id: string;
  readonly bytes: Uint8Array;
}

const SHORTEST_KEY = 32;

/**
 * A key that can be rotated: a secret with one key on each line. The first is used for what is made now, and the
 * others still open what was made with them. Each purpose gets keys of its own, so nothing passes for something else.
 */
export class Keyring {
  constructor(
    private readonly secrets: Pick<Secrets, 'get'>,
    private readonly name: string,
  ) {}

  /** Changes when the first line does. */
  get currentId(): string {
    return this.derive('')[0].id;
  }

  derive(purpose: string): [DerivedKey, ...DerivedKey[]] {
    const lines = this.secrets.get(this.name).trim().split(/\s+/);
    if (lines.some((line) => line.length < SHORTEST_KEY))
      throw new ConfigError(`Each line of the key ${this.name} must be at least ${SHORTEST_KEY} random characters.`);
    return lines.map((line) => ({
      id: Buffer.from(hkdfSync('sha256', line, '', 'id', 9)).toString('base64url'),
      bytes: new Uint8Array(hkdfSync('sha256', line, purpose, 'key', 32)),
    })) as [DerivedKey, ...DerivedKey[]];
  }

  /** Encrypts and authenticates. With no lifetime, it can be opened for as long as its key is on the ring. */
  seal(purpose: string, content: object, lifetimeSeconds?: number): Promise<string> {
    const [{ id, bytes }] = this.derive(purpose);
    const sealed = new EncryptJWT({ content }).setProtectedHeader({ alg: 'dir', enc: 'A256GCM', kid: id });
    return (lifetimeSeconds ? sealed.setExpirationTime(`${lifetimeSeconds}s`) : sealed).encrypt(bytes);
  }

  /** Undefined for anything that is altered, expired, for another purpose, or from a key that is not on the ring. */
  async open<Content>(purpose: string, sealed: string): Promise<Content | undefined> {
    const keys = this.derive(purpose);
    try {
      const { payload } = await jwtDecrypt(sealed, ({ kid }) => (keys.find(({ id }) => id === kid) ?? keys[0]).bytes, {
        keyManagementAlgorithms: ['dir'],
        contentEncryptionAlgorithms: ['A256GCM'],
      });
      return payload.content as Content;
    } catch (error) {
      if (error instanceof errors.JOSEError) return undefined;
      throw error;
    }
  }
}
