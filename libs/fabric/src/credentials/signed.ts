import { createECDH, createPrivateKey, randomUUID } from 'node:crypto';
import { type JSONWebKeySet, type JWK, SignJWT } from 'jose';
import { LRUCache } from 'lru-cache';
import type { DerivedKey, Keyring } from '#keyring';
import { type Caller, type Credential, type CredentialSource, partitionOf } from './credential.ts';
import { bearerCredential } from './stored.ts';

const LIFETIME_SECONDS = 120;
const REUSED_FOR_MS = 60_000;
/** No Client's name has a space. */
const PROBE: Caller = { client: 'mcpbus probe', user: null };

/** Signs JWTs for one domain's backends. Its keys come from the keyring, so every replica has the same. */
export class Signer {
  constructor(
    private readonly keyring: Keyring,
    private readonly busUrl: string,
    private readonly domain: string,
  ) {}

  get keySet(): JSONWebKeySet {
    return { keys: this.#derived.map(publicKeyOf) };
  }

  sourceFor(audience: string): CredentialSource {
    const recent = new LRUCache<string, Credential, Caller>({
      maxSize: 50_000,
      sizeCalculation: () => 1,
      ttl: REUSED_FOR_MS,
      fetchMethod: async (_key, _stale, { context: caller }) =>
        bearerCredential(await this.#sign(audience, caller), partitionOf(caller)),
    });
    const forCall = (caller: Caller): Credential | Promise<Credential> => {
      const key = JSON.stringify([caller.client, caller.user]);
      return recent.get(key) ?? recent.forceFetch(key, { context: caller });
    };
    return { forCall, forProbe: () => forCall(PROBE), refused: () => false };
  }

  get #derived(): [DerivedKey, ...DerivedKey[]] {
    return this.keyring.derive(`signing ${this.domain}`);
  }

  #sign(audience: string, { client, user }: Caller): Promise<string> {
    const [current] = this.#derived;
    const key = { ...publicKeyOf(current), d: Buffer.from(current.bytes).toString('base64url') };
    return new SignJWT({ client_id: client, ...(user && { user: user.name, groups: user.groups }) })
      .setProtectedHeader({ alg: 'ES256', typ: 'at+jwt', kid: current.id })
      .setIssuer(`${this.busUrl}/domains/${this.domain}`)
      .setSubject(user?.name ?? client)
      .setAudience(audience)
      .setJti(randomUUID())
      .setIssuedAt()
      .setExpirationTime(`${LIFETIME_SECONDS}s`)
      .sign(createPrivateKey({ key, format: 'jwk' }));
  }
}

/** The derived bytes are the private scalar on P-256. */
function publicKeyOf({ id, bytes }: DerivedKey): JWK {
  const curve = createECDH('prime256v1');
  curve.setPrivateKey(bytes);
  const point = curve.getPublicKey();
  const [x, y] = [point.toString('base64url', 1, 33), point.toString('base64url', 33)];
  return { kty: 'EC', crv: 'P-256', x, y, kid: id, alg: 'ES256', use: 'sig' };
}
