import { join } from 'node:path';
import type { PeerName } from '#rpc';

export const SERVICES = [
  'registry',
  'entitlements',
  'ledger',
  'pdp',
  'fabric',
  'gateway',
  'offerings',
  'orchestrator',
] as const;
export type ServiceName = (typeof SERVICES)[number];

export interface Replica {
  readonly index: number;
  /** `pdp`, `pdp.2`, `fabric-sales`. */
  readonly name: string;
  readonly socket: string;
}

export function nameOf({ service, domain }: PeerName): string {
  return domain ? `${service}-${domain}` : service;
}

/** Where everything is. A replica's socket follows from its name, so a new domain changes nobody's configuration. */
export class Topology {
  constructor(
    private readonly runFolder: string,
    private readonly counts: Readonly<Record<string, number>>,
  ) {}

  get configFile(): string {
    return join(this.runFolder, 'mcpbus.config.yaml');
  }

  tlsFolder(peer: PeerName): string {
    return join(this.runFolder, 'tls', nameOf(peer));
  }

  replicas(peer: PeerName): Replica[] {
    return Array.from({ length: this.counts[peer.service] ?? 1 }, (_, index) => {
      const name = nameOf(peer) + (index > 0 ? `.${index + 1}` : '');
      return { index, name, socket: join(this.runFolder, `${name}.sock`) };
    });
  }

  addresses(peer: PeerName): string[] {
    return this.replicas(peer).map(({ socket }) => `unix:${socket}`);
  }

  /** The `services` section of the configuration. */
  get settings(): Record<string, string[]> {
    const pattern = (service: string) => this.addresses({ service, domain: service === 'fabric' ? '{domain}' : '' });
    return Object.fromEntries(SERVICES.map((service) => [service, pattern(service)]));
  }
}
