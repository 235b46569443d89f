import type { MessageInitShape } from '@bufbuild/protobuf';
import type { OnModuleInit } from '@nestjs/common';
import { parseJson } from '#json';
import { type Candidate, ceilingOf, offer, type Situation } from '#offers';
import { EntitlementsService } from '#proto/entitlements/v1/entitlements';
import { RevocationService } from '#proto/entitlements/v1/revocation';
import {
  type GetCeilingRequest,
  OfferingsService,
  type OfferRequest,
  type OfferResponseSchema,
} from '#proto/offerings/v1/offerings';
import type { CatalogSnapshot } from '#proto/registry/v1/catalog';
import { type Call, Feed, follow } from '#rpc';
import { Serves, ServiceContext } from '#service';
import { EMPTY, revokedOf, type State, withCatalog } from '#snapshots';

@Serves(OfferingsService)
export class Offerings implements OnModuleInit {
  #state = EMPTY;
  #asking: Promise<State> | undefined;
  readonly #catalogs = new Feed<CatalogSnapshot>();

  constructor(private readonly context: ServiceContext) {}

  async onModuleInit(): Promise<void> {
    await follow(
      (options) => this.context.peers.client(EntitlementsService).watchSnapshots({}, options),
      ({ catalog, versions }) => {
        if (!catalog) return;
        this.#state = { ...withCatalog(this.#state, catalog), versions: new Map(Object.entries(versions)) };
        this.#catalogs.publish(catalog);
      },
      this.context,
    );
  }

  async offer(request: OfferRequest): Promise<MessageInitShape<typeof OfferResponseSchema>> {
    const { client } = request;
    const candidates = JSON.parse(request.candidatesJson) as Candidate[];
    const situation = parseJson(request.situationJson) as unknown as Situation;
    const state = await this.#current();
    return {
      offeringJson: JSON.stringify(offer(ceilingOf(state, client, Date.now()), candidates, situation)),
      revision: state.revision,
      entitlementVersion: state.versions.get(client),
      barred: state.revoked.clients.has(client) || !state.rulebook.catalog.get('Client', client),
    };
  }

  async getCeiling({ client }: GetCeilingRequest): Promise<{ catalog: string[]; entitled: string[] }> {
    const state = await this.#current();
    return {
      catalog: namesOf(state.rulebook.catalog.all('Capability').values()),
      entitled: namesOf(ceilingOf(state, client, Date.now()).all()),
    };
  }

  watchCatalog(_request: unknown, call: Call): AsyncIterable<CatalogSnapshot> {
    return this.#catalogs.follow(call);
  }

  /** Revocations are read afresh, so nothing is offered after `revoke` has answered. One batch shares one reading. */
  #current(): Promise<State> {
    return (this.#asking ??= new Promise(setImmediate).then(async () => {
      this.#asking = undefined;
      const { revocations } = await this.context.peers.client(RevocationService).listRevocations({});
      return { ...this.#state, revoked: revokedOf(revocations) };
    }));
  }
}

function namesOf(capabilities: Iterable<{ name: string }>): string[] {
  return [...new Set(Array.from(capabilities, ({ name }) => name))].sort();
}
