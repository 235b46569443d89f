import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { CredentialService } from '#proto/fabric/v1/credentials';
import { CatalogService } from '#proto/registry/v1/catalog';
import { type Client, Code, follow, RpcError } from '#rpc';
import { ServiceContext } from '#service';

type Fabric = Client<typeof CredentialService>;

const FIRST_LIST_TIMEOUT_MS = 5000;

/** Reaches the fabric that a URL names. Only a domain of the catalog is dialled, since anybody can write a URL. */
@Injectable()
export class Fabrics {
  #domains: readonly string[] | undefined;
  #following: Promise<void> | undefined;

  constructor(private readonly context: ServiceContext) {}

  async domains(): Promise<readonly string[]> {
    this.#following ??= follow(
      (options) => this.context.peers.client(CatalogService).watchDomains({}, options),
      ({ domains }) => void (this.#domains = domains),
      this.context,
    );
    if (!this.#domains) await Promise.race([this.#following, sleep(FIRST_LIST_TIMEOUT_MS, undefined, { ref: false })]);
    if (!this.#domains) throw new RpcError(Code.UNAVAILABLE, 'The registry cannot be reached.');
    return this.#domains;
  }

  async one(domain: string): Promise<Fabric> {
    return this.context.peers.client(CredentialService, await this.#known(domain));
  }

  async each(domain: string): Promise<Fabric[]> {
    return this.context.peers.each(CredentialService, await this.#known(domain));
  }

  async #known(domain: string): Promise<string> {
    if ((await this.domains()).includes(domain)) return domain;
    throw new RpcError(Code.NOT_FOUND, 'There is no such domain.');
  }
}
