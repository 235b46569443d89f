import type { MessageInitShape } from '@bufbuild/protobuf';
import {
  CatalogService,
  type CatalogSnapshotSchema,
  type GetCatalogRequest,
  type WatchCatalogRequest,
  type WatchDomainsRequest,
} from '#proto/registry/v1/catalog';
import { type Call, Code, Feed, RpcError } from '#rpc';
import { Serves } from '#service';
import { OPEN } from '../changes/record.ts';
import { Store } from '../store.ts';
import { Revisions } from './revisions.ts';
import { homeOf, jsonArrayOf, type State } from './state.ts';

type Snapshot = MessageInitShape<typeof CatalogSnapshotSchema>;

@Serves(CatalogService)
export class CatalogRpc {
  readonly #domains = new Feed<string[]>();

  constructor(
    private readonly store: Store,
    private readonly revisions: Revisions,
  ) {
    store.onWrite(() => this.#findDomains());
  }

  async *watchCatalog(_request: WatchCatalogRequest, call: Call): AsyncGenerator<Snapshot> {
    const { service, domain } = call.peer;
    if (service === 'fabric' && !domain) throw new RpcError(Code.PERMISSION_DENIED, 'The certificate names no domain.');
    // A follower that comes from another replica must not be taken back in time. Without the database, the held state serves.
    await this.revisions.latest().catch(() => {});
    for await (const state of this.revisions.feed.follow(call)) {
      yield domain ? domainSnapshot(state, domain) : snapshotOf(state);
    }
  }

  async getCatalog({ point }: GetCatalogRequest): Promise<Snapshot> {
    if (point.case === 'revision') return snapshotOf(await this.revisions.at(point.value));
    if (point.case === 'atMs') return snapshotOf(await this.revisions.atTime(new Date(point.value)));
    return snapshotOf(await this.revisions.latest());
  }

  async *watchDomains(_request: WatchDomainsRequest, call: Call): AsyncGenerator<{ domains: string[] }> {
    await this.#findDomains();
    for await (const domains of this.#domains.follow(call)) yield { domains };
  }

  async #findDomains(): Promise<void> {
    // In this order, a change that activates between the two reads is seen twice, and not missed.
    const open = await this.store.db.change.findMany({
      where: { status: { in: OPEN } },
      select: { fabrics: true },
    });
    const { domains: active } = await this.revisions.latest();
    const domains = [...active.union(new Set(open.flatMap(({ fabrics }) => fabrics)))];
    if (domains.sort().join() !== this.#domains.value?.join()) this.#domains.publish(domains);
  }
}

function snapshotOf({ revision, entries, quarantined }: State): Snapshot {
  return { revision, documentsJson: jsonArrayOf([...entries.values()]), quarantined: [...quarantined] };
}

function domainSnapshot(state: State, domain: string): Snapshot {
  const { revision, catalog, quarantined } = state;
  return {
    revision,
    documentsJson: jsonArrayOf(state.select(({ document }) => homeOf(document, catalog) === domain)),
    quarantined: quarantined.filter((key) => catalog.domainOf(catalog.get('Capability', key)!) === domain),
  };
}
