import { Injectable, type OnModuleInit } from '@nestjs/common';
import { EntitlementsService, type Snapshot } from '#proto/entitlements/v1/entitlements';
import { Feed, follow } from '#rpc';
import { ServiceContext } from '#service';
import { Lease } from './lease.ts';
import { EMPTY, revokedOf, type State, withCatalog } from '#snapshots';

/** The state as it is now. The service takes no request until it has both a catalog and the revocations. */
@Injectable()
export class Present implements OnModuleInit {
  state: State = EMPTY;
  readonly changes = new Feed<object>();

  constructor(
    private readonly context: ServiceContext,
    private readonly lease: Lease,
  ) {}

  async onModuleInit(): Promise<void> {
    const entitlements = this.context.peers.client(EntitlementsService);
    await follow(
      (options) => entitlements.watchSnapshots({}, options),
      (snapshot) => this.#take(snapshot),
      this.context,
    );
    await this.lease.hold((revocations) => this.#become({ ...this.state, revoked: revokedOf(revocations) }));
  }

  #take({ catalog, versions }: Snapshot): void {
    if (catalog) this.#become({ ...withCatalog(this.state, catalog), versions: new Map(Object.entries(versions)) });
  }

  #become(state: State): void {
    this.state = state;
    this.changes.publish({});
  }
}
