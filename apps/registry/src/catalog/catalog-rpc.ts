import type { MessageInitShape } from '@bufbuild/protobuf';
import type { Catalog, Document } from '#documents';
import {
  CatalogService,
  type CatalogSnapshotSchema,
  type GetCatalogRequest,
  type WatchCatalogRequest,
} from '#proto/registry/v1/catalog';
import { type Call, Code, RpcError } from '#rpc';
import { Serves } from '#service';
import { Revisions } from './revisions.ts';
import { jsonArrayOf, type State } from './state.ts';

type Snapshot = MessageInitShape<typeof CatalogSnapshotSchema>;

@Serves(CatalogService)
export class CatalogRpc {
  constructor(private readonly revisions: Revisions) {}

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

/** The domain whose fabric serves a document. Only a Backend or a Capability has one. */
export function homeOf(document: Document, catalog: Catalog): string | undefined {
  if (document.kind === 'Backend') return document.domain;
  return document.kind === 'Capability' ? catalog.domainOf(document) : undefined;
}
