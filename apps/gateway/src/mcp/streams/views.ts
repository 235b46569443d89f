import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { PdpService, Standing } from '#proto/pdp/v1/pdp';
import { type Cancellation, type Client, follow } from '#rpc';
import { ServiceContext } from '#service';
import type { McpRequest } from '../request.ts';

export type Kind = 'tools' | 'prompts' | 'resources';

export interface Viewer {
  changed(kind: Kind): void;
  /** The PDP no longer knows the caller. */
  revoked(): void;
}

/** The streams of one identity, which all see the same. */
interface View {
  readonly caller: McpRequest['caller'];
  readonly viewers: Set<Viewer>;
  /** By list, the digests of its first page and of all of it. */
  readonly seen: Map<string, { digest: string; viewDigest: string }>;
  firstLook?: Promise<void>;
}

const LISTS = new Map<string, Kind>([
  ['tools/list', 'tools'],
  ['prompts/list', 'prompts'],
  ['resources/list', 'resources'],
  ['resources/templates/list', 'resources'],
]);
const VIEWS_AT_ONCE = 64;
/** The PDP replica that answers may hear of a change later than the one that told of it. */
const SECOND_LOOK_MS = 1000;

/** Tells each stream when its own caller's view has changed, and says nothing of any other change. */
@Injectable()
export class Views {
  readonly #pdp: Client<typeof PdpService>;
  readonly #views = new Map<string, View>();
  #following = false;
  #looksDue = 0;
  #sweeping = false;
  #wake: (() => void) | undefined;

  constructor(private readonly context: ServiceContext) {
    this.#pdp = context.peers.client(PdpService);
  }

  /** Resolves once the view is known, so that any later change is told. */
  async watch(caller: McpRequest['caller'], viewer: Viewer, until: Cancellation): Promise<void> {
    if (!this.#following) {
      this.#following = true;
      void follow(
        (options) => this.#pdp.watchViews({}, options),
        () => void this.#sweep(),
        this.context,
      );
    }
    const key = `${caller.domain} ${caller.identityJson}`;
    const view: View = this.#views.get(key) ?? { caller, viewers: new Set(), seen: new Map() };
    this.#views.set(key, view);
    view.viewers.add(viewer);
    until.onCancel(() => view.viewers.delete(viewer) && view.viewers.size === 0 && this.#views.delete(key));
    await (view.firstLook ??= this.#look(view));
  }

  async #sweep(): Promise<void> {
    this.#looksDue = 2;
    this.#wake?.();
    if (this.#sweeping) return;
    this.#sweeping = true;
    while (this.#looksDue-- > 0 && !this.context.until.cancelled) {
      const views = [...this.#views.values()];
      while (views.length > 0) {
        const looks = await Promise.allSettled(views.splice(0, VIEWS_AT_ONCE).map((view) => this.#look(view)));
        if (looks.some(({ status }) => status === 'rejected')) this.#looksDue ||= 1;
      }
      if (this.#looksDue !== 1) continue;
      await Promise.race([
        sleep(SECOND_LOOK_MS, undefined, { ref: false }),
        new Promise<void>((wake) => (this.#wake = wake)),
      ]);
    }
    this.#sweeping = false;
  }

  async #look({ caller, viewers, seen }: View): Promise<void> {
    const changed = new Set<Kind>();
    const standings = await Promise.all(
      [...LISTS].map(async ([method, kind]) => {
        const heldDigests = seen.has(method) ? [seen.get(method)?.digest ?? ''] : [];
        const { recognition, digest, viewDigest } = await this.#pdp.list({ caller, method, heldDigests });
        if ((seen.get(method)?.viewDigest ?? viewDigest) !== viewDigest) changed.add(kind);
        seen.set(method, { digest, viewDigest });
        return recognition?.standing;
      }),
    );
    const isKnown = standings.every((standing) => standing === Standing.KNOWN);
    for (const viewer of viewers) {
      if (!isKnown) viewer.revoked();
      else for (const kind of changed) viewer.changed(kind);
    }
  }
}
