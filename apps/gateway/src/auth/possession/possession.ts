import type { IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import type { Identity } from '#policy';
import { Refusal } from '../errors.ts';
import type { AccessToken } from '../issuers/issuers.ts';
import { qualify } from '../issuers/names.ts';
import { Certificates } from './certificates.ts';
import { Dpop } from './dpop.ts';

export function usesDpop(request: IncomingMessage): boolean {
  return /^dpop /i.test(request.headers.authorization ?? '');
}

/** Checks that whoever sent a token holds what it is bound to. */
@Injectable()
export class Possession {
  constructor(
    private readonly dpop: Dpop,
    private readonly certificates: Certificates,
  ) {}

  /** The token's identity, with what this request adds to it. */
  async prove(request: IncomingMessage, { value, claims, identity, issuer }: AccessToken): Promise<Identity> {
    const { jkt, 'x5t#S256': thumbprint } = Object(claims.cnf) as Record<string, unknown>;
    const toKey = typeof jkt === 'string';
    const toCertificate = typeof thumbprint === 'string';
    if (toKey && !usesDpop(request)) throw new Refusal('The token is bound to a key: send it with a DPoP proof.');
    if (!toKey && usesDpop(request)) throw new Refusal('The token is not bound to a DPoP key.');
    if (claims.cnf === undefined) return identity;
    if (!toKey && !toCertificate) throw new Refusal('The token is bound in a way that the bus cannot check.');

    const presented = toCertificate ? this.certificates.presentedWith(request) : undefined;
    if (toCertificate && presented?.thumbprint !== thumbprint)
      throw new Refusal('The token is bound to a certificate that did not come with it.');
    if (toKey) await this.dpop.check(request, value, jkt);
    const certificate = presented?.names.map((name) => qualify(issuer.namespace, name)) ?? [];
    return { ...identity, certificate, senderConstrained: true };
  }
}
