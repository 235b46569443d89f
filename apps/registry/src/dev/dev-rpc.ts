import { type ApplyFolderRequest, DevService, type WatchDomainsRequest } from '#proto/registry/v1/dev';
import { type Call, Code, Feed, RpcError } from '#rpc';
import { Serves, ServiceContext } from '#service';
import { Revisions } from '../catalog/revisions.ts';
import { readSubmission } from '../changes/submission.ts';
import { registrySettings } from '../settings.ts';
import { Store } from '../store.ts';

export const DEV_SOURCE = 'dev';

/** The one way around review, which exists only under `mcpbus dev`. */
@Serves(DevService)
export class DevRpc {
  readonly #enabled: boolean;
  readonly #domains = new Feed<string[]>();

  constructor(
    private readonly store: Store,
    private readonly revisions: Revisions,
    context: ServiceContext,
  ) {
    this.#enabled = context.config.get(registrySettings).dev;
    if (this.#enabled) store.onWrite(() => this.#findDomains());
  }

  async applyFolder({ documentsJson }: ApplyFolderRequest): Promise<{ revision: number }> {
    this.#requireDev();
    const desired = readSubmission(DEV_SOURCE, documentsJson);
    return this.revisions.exclusively(async ({ state, commit }) => {
      const edits = state.editsTo(DEV_SOURCE, desired);
      if (edits.length === 0) return { revision: state.revision };
      const next = state.next(edits);
      await commit(next, edits);
      return { revision: next.revision };
    });
  }

  async *watchDomains(_request: WatchDomainsRequest, call: Call): AsyncGenerator<{ domains: string[] }> {
    this.#requireDev();
    await this.#findDomains();
    for await (const domains of this.#domains.follow(call)) yield { domains };
  }

  async #findDomains(): Promise<void> {
    // In this order, a change that activates between the two reads is seen twice, and not missed.
    const open = await this.store.db.change.findMany({
      where: { status: { in: ['pending', 'approved'] } },
      select: { fabrics: true },
    });
    const backends = (await this.revisions.latest()).catalog.all('Backend').values();
    const domains = [...new Set([...backends.map(({ domain }) => domain), ...open.flatMap(({ fabrics }) => fabrics)])];
    if (domains.sort().join() !== this.#domains.value?.join()) this.#domains.publish(domains);
  }

  #requireDev(): void {
    if (!this.#enabled) throw new RpcError(Code.PERMISSION_DENIED, 'This registry was not started by mcpbus dev.');
  }
}
