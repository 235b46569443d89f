import type { DescService } from '@bufbuild/protobuf';
import type { Logger } from 'pino';
import { ownerOf } from '../contract.ts';
import { type PeerName, peerUri } from '../tls.ts';
import { type Client, clientOf } from './client.ts';
import { Replicas } from './replicas.ts';

/** Where a service's replicas listen: each `host:port` or `unix:/path`. */
export type Addresses = (peer: PeerName) => readonly string[];

/** This process's way to the other services. A connection is opened when it is first needed. */
export class Peers {
  readonly #replicas = new Map<string, Replicas>();
  readonly #byContract = new Map<DescService, Map<string | undefined, Replicas>>();

  constructor(
    private readonly addresses: Addresses,
    private readonly tlsDir: string,
    private readonly log: Logger,
  ) {}

  /** A client that spreads over the replicas of the app that serves `service`; for a fabric, those of `domain`. */
  client<S extends DescService>(service: S, domain?: string): Client<S> {
    return clientOf(service, this.#replicasOf(service, domain));
  }

  /** One client for each replica that answers now, for state that only one of them holds. */
  async each<S extends DescService>(service: S, domain?: string): Promise<Client<S>[]> {
    const replicas = this.#replicasOf(service, domain);
    if (!replicas.pick()) await replicas.connect();
    return replicas.ready.map((one) => clientOf(service, one));
  }

  close(): void {
    for (const replicas of this.#replicas.values()) replicas.close();
  }

  #replicasOf(service: DescService, domain: string | undefined): Replicas {
    let byDomain = this.#byContract.get(service);
    if (!byDomain) this.#byContract.set(service, (byDomain = new Map()));
    if (!byDomain.has(domain)) byDomain.set(domain, this.#shared({ service: ownerOf(service), domain }));
    return byDomain.get(domain) as Replicas;
  }

  /** The contracts of one app share its connections. */
  #shared(peer: PeerName): Replicas {
    const replicas =
      this.#replicas.get(peerUri(peer)) ?? new Replicas(peer, this.addresses(peer), this.tlsDir, this.log);
    this.#replicas.set(peerUri(peer), replicas);
    return replicas;
  }
}
