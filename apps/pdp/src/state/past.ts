import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { RevocationService } from '#proto/entitlements/v1/revocation';
import { CatalogService } from '#proto/registry/v1/catalog';
import { ServiceContext } from '#service';
import { Present } from './present.ts';
import { EMPTY, revokedOf, type State, withCatalog } from '#snapshots';

/** Earlier states, for reports and replay. No call is ever decided from one. */
@Injectable()
export class Past {
  readonly #recent = new LRUCache<number, State>({ max: 2, ttl: 60_000, ttlAutopurge: true });

  constructor(
    private readonly context: ServiceContext,
    private readonly present: Present,
  ) {}

  /** The documents of a revision, with nothing revoked or quarantined. */
  async atRevision(revision: number): Promise<State> {
    const { state } = this.present;
    const known = state.revision === revision ? state : this.#recent.get(revision);
    const { rulebook } = known ?? (await this.#fetch({ case: 'revision', value: revision }));
    return { ...EMPTY, rulebook, revision };
  }

  async atTime(atMs: number): Promise<State> {
    const [state, { revocations }] = await Promise.all([
      this.#fetch({ case: 'atMs', value: atMs }),
      this.context.peers.client(RevocationService).listRevocations({ atMs }),
    ]);
    return { ...state, revoked: revokedOf(revocations) };
  }

  async #fetch(point: { case: 'revision' | 'atMs'; value: number }): Promise<State> {
    const catalog = await this.context.peers.client(CatalogService).getCatalog({ point });
    const state = withCatalog(this.#recent.get(catalog.revision) ?? EMPTY, catalog);
    this.#recent.set(state.revision, state);
    return state;
  }
}
