import { hash, X509Certificate } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { BlockList, isIPv6 } from 'node:net';
import { TLSSocket } from 'node:tls';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { ServiceContext } from '#service';
import { identitySettings } from '../issuers/settings.ts';

export interface Presented {
  readonly thumbprint: string;
  /** Its URI and DNS names, if a trusted authority signed it. Anybody can write any name into one they sign themselves. */
  readonly names: string[];
}

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');

/** Finds the caller's TLS certificate: on the connection, or in a header from a proxy that ended TLS. */
@Injectable()
export class Certificates {
  readonly #proxy;
  readonly #proxyAddresses = new BlockList();
  readonly #forwarded = new LRUCache<string, Presented>({ max: 1000 });

  constructor(context: ServiceContext) {
    this.#proxy = context.config.get(identitySettings).certificateProxy;
    for (const [network = '', bits] of this.#proxy?.from.map((range) => range.split('/')) ?? [])
      this.#proxyAddresses.addSubnet(network, Number(bits), familyOf(network));
  }

  presentedWith({ socket, headers }: IncomingMessage): Presented | undefined {
    const address = socket.remoteAddress ?? '';
    if (this.#proxy && this.#proxyAddresses.check(address, familyOf(address)))
      return this.#fromHeader(String(headers[this.#proxy.header.toLowerCase()] ?? ''), this.#proxy.verifies);
    if (!(socket instanceof TLSSocket)) return undefined;
    const certificate = socket.getPeerX509Certificate();
    return certificate && describe(certificate, socket.authorized);
  }

  /** RFC 9440's `:base64:`, or the percent-encoded PEM that nginx and AWS load balancers send. */
  #fromHeader(value: string, isVerified: boolean): Presented | undefined {
    let presented = this.#forwarded.get(value);
    if (presented) return presented;
    try {
      const base64 = /^:([A-Za-z0-9+/=]+):$/.exec(value)?.[1];
      const encoded = base64 ? Buffer.from(base64, 'base64') : decodeURIComponent(value);
      // A proxy that adds its header to the caller's own, and does not replace it, sends two.
      if (typeof encoded === 'string' && encoded.includes(',')) return undefined;
      this.#forwarded.set(value, (presented = describe(new X509Certificate(encoded), isVerified)));
    } catch {
      return undefined;
    }
    return presented;
  }
}

function describe({ raw, subjectAltName = '' }: X509Certificate, isVerified: boolean): Presented {
  // Node quotes a name that holds a comma, and escapes the comma, so no name can pass for two.
  const names = subjectAltName.split(', ').flatMap((entry) => /^(?:URI|DNS):([^"]+)$/.exec(entry)?.[1] ?? []);
  return { thumbprint: hash('sha256', raw, 'base64url'), names: isVerified ? names : [] };
}
