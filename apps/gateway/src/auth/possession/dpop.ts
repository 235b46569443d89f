import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import {
  calculateJwkThumbprint,
  type CryptoKey,
  EmbeddedJWK,
  type JWTPayload,
  jwtVerify,
  type JWTVerifyGetKey,
} from 'jose';
import { LRUCache } from 'lru-cache';
import { Spending } from '#proto/gateway/v1/proofs';
import { ServiceContext, urlSettings } from '#service';
import { Refusal } from '../errors.ts';
import { ALGORITHMS } from '../issuers/settings.ts';
import { Nonces } from './nonces.ts';

/** Wide, because the nonce shows that a proof is fresh, whatever the client's clock says. */
const PROOF_OPTIONS = { typ: 'dpop+jwt', algorithms: [...ALGORITHMS], maxTokenAge: 300, clockTolerance: 300 };
const MAX_NONCE_LENGTH = 100;

/** RFC 9449: each request is signed with the key that the token is bound to. */
@Injectable()
export class Dpop {
  readonly #url: string;
  /** By algorithm and thumbprint. Importing a key costs as much as verifying with it. */
  readonly #keys = new LRUCache<string, CryptoKey>({ max: 10_000 });

  constructor(
    context: ServiceContext,
    private readonly nonces: Nonces,
  ) {
    this.#url = context.config.get(urlSettings);
  }

  async check(request: IncomingMessage, token: string, thumbprint: string): Promise<void> {
    const { htm, htu, ath, jti, nonce } = await this.#verify(request.headers.dpop, thumbprint);
    if (htm !== request.method || !this.#isAddressOf(request, htu)) throw invalid('is for another method or address');
    if (ath !== hash('sha256', token, 'base64url')) throw invalid('is for another token');
    if (typeof jti !== 'string' || !jti) throw invalid('has no jti');

    const proof = hash('sha256', `${thumbprint} ${jti}`, 'base64url');
    const hasNonce = typeof nonce === 'string' && nonce.length <= MAX_NONCE_LENGTH;
    const spending = hasNonce ? await this.nonces.spend({ nonce, proof }) : Spending.STALE_NONCE;
    if (spending === Spending.FIRST_USE) return;
    if (spending === Spending.REPLAYED) throw invalid('has been used before');
    throw new Refusal('Make a new DPoP proof with this nonce.', 'use_dpop_nonce', {
      'dpop-nonce': this.nonces.current,
    });
  }

  async #verify(proof: string | string[] | undefined, thumbprint: string): Promise<JWTPayload> {
    if (typeof proof !== 'string') throw invalid('is missing');
    const keyOf: JWTVerifyGetKey = async (header, signed) => {
      const id = `${header.alg} ${thumbprint}`;
      let key = this.#keys.get(id);
      if (key) return key;
      if ((await calculateJwkThumbprint(header.jwk!)) !== thumbprint) throw new Error('another key');
      this.#keys.set(id, (key = await EmbeddedJWK(header, signed)));
      return key;
    };
    try {
      return (await jwtVerify(proof, keyOf, PROOF_OPTIONS)).payload;
    } catch {
      throw invalid("is malformed, old, or not signed with the token's key");
    }
  }

  /** The address comes from the settings: the Host header is the caller's to choose. */
  #isAddressOf({ url = '' }: IncomingMessage, claimed: unknown): boolean {
    const expected = this.#url + url.split('?', 1)[0];
    return claimed === expected || (typeof claimed === 'string' && normalised(claimed) === normalised(expected));
  }
}

function normalised(address: string): string {
  const url = URL.parse(address);
  return url ? url.origin + url.pathname : address;
}

function invalid(problem: string): Refusal {
  return new Refusal(`The DPoP proof ${problem}.`, 'invalid_dpop_proof');
}
