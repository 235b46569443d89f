import { randomUUID } from 'node:crypto';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { type MockBackend, type Responder, startMockBackend } from './mock-backend.ts';

/** An identity provider whose tokens say whatever a test wants, and which records what it is asked. */
export class MockIssuer {
  /** By path, such as `/token` and `/introspect`. */
  readonly routes: Record<string, Responder> = {};
  isDown = false;
  server!: MockBackend;
  #keys: { privateKey: CryptoKey; jwk: { kid: string } }[] = [];

  static async start(): Promise<MockIssuer> {
    const issuer = new MockIssuer();
    await issuer.rotate();
    issuer.server = await startMockBackend((request, response) => {
      if (issuer.isDown) return void response.writeHead(503).end();
      if (request.url === '/jwks') return { keys: issuer.#keys.map(({ jwk }) => jwk) };
      if (request.url !== '/.well-known/openid-configuration') return issuer.routes[request.url]!(request, response);
      const { url } = issuer;
      return {
        issuer: url,
        jwks_uri: `${url}/jwks`,
        token_endpoint: `${url}/token`,
        introspection_endpoint: `${url}/introspect`,
      };
    });
    return issuer;
  }

  get url(): string {
    return this.server.url;
  }

  /** The forms that were posted to a path. */
  forms(path: string): Record<string, string>[] {
    return this.server.requests
      .filter(({ url }) => url === path)
      .map(({ body }) => Object.fromEntries(new URLSearchParams(body)));
  }

  async rotate(): Promise<void> {
    const { privateKey, publicKey } = await generateKeyPair('ES256');
    this.#keys.unshift({ privateKey, jwk: { ...(await exportJWK(publicKey)), kid: randomUUID() } });
  }

  sign(claims: object, header: object = {}): Promise<string> {
    const { privateKey, jwk } = this.#keys[0]!;
    return new SignJWT({ iss: this.url, jti: randomUUID(), exp: Math.floor(Date.now() / 1000) + 600, ...claims })
      .setProtectedHeader({ alg: 'ES256', kid: jwk.kid, ...header })
      .sign(privateKey);
  }
}
