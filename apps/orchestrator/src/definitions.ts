import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type Agent, agentsOf, capabilitiesUsedBy, type Catalog, didYouMean, type Journey } from '#documents';
import { OfferingsService } from '#proto/offerings/v1/offerings';
import { Code, follow, RpcError } from '#rpc';
import { ServiceContext } from '#service';
import { EMPTY, withCatalog } from '#snapshots';

/** All the documents that a journey runs by. It keeps these to its end; its client's ceiling is never among them. */
export interface Definition {
  readonly journey: Journey;
  readonly agents: readonly Agent[];
  /** The domains that it calls into. */
  readonly domains: string[];
}

/** The documents as they are now. */
@Injectable()
export class Definitions implements OnModuleInit {
  #state = EMPTY;

  constructor(private readonly context: ServiceContext) {}

  get catalog(): Catalog {
    return this.#state.rulebook.catalog;
  }

  get revision(): number {
    return this.#state.revision;
  }

  async onModuleInit(): Promise<void> {
    await follow(
      (options) => this.context.peers.client(OfferingsService).watchCatalog({}, options),
      (snapshot) => void (this.#state = withCatalog(this.#state, snapshot)),
      this.context,
    );
  }

  of(name: string): Definition {
    const { catalog } = this;
    const journey = catalog.get('Journey', name);
    if (!journey) {
      throw new RpcError(
        Code.NOT_FOUND,
        `There is no journey "${name}"${didYouMean(name, catalog.all('Journey').keys())}`,
      );
    }
    return { journey, agents: agentsOf(catalog, journey), domains: this.domainsOf(journey) };
  }

  /** What calls into no domain is for those who answer for all. */
  domainsOf(document: Journey | Agent): string[] {
    const domains = capabilitiesUsedBy(this.catalog, document).flatMap((used) => this.catalog.domainOf(used) ?? []);
    return domains.length > 0 ? [...new Set(domains)].sort() : ['*'];
  }
}
