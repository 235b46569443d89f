import { EventEmitter, once } from 'node:events';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { type Backend, Catalog, type Document } from '#documents';
import { digestOf, parseJson } from '#json';
import { PERMIT_LIFETIME_MS, type PermitClaims } from '#permit';
import { CatalogService, type CatalogSnapshot } from '#proto/registry/v1/catalog';
import { follow } from '#rpc';
import { ServiceContext } from '#service';
import { Handlers } from '../adapters/handler/handlers.ts';
import { Credentials } from '../credentials/index.ts';
import { Link } from './link.ts';
import { Revision } from './revision.ts';
import type { Target } from './target.ts';

/** A PDP may lag behind this fabric, and its permits last a while longer still. */
const KEEP_REPLACED_MS = 3 * PERMIT_LIFETIME_MS;
const WAIT_FOR_REVISION_MS = 3000;

/** The domain's Backends and Capabilities: the active ones, and those that a permit may still name. */
@Injectable()
export class Definitions extends EventEmitter<{ change: [] }> implements OnModuleInit, OnModuleDestroy {
  current = new Revision(0, new Catalog([]), new Map());
  /** Newest first. */
  #replaced: Revision[] = [];
  /** By the digest of their Backend, so that an unchanged one keeps its connections. */
  readonly #links = new Map<string, Link>();

  constructor(
    private readonly context: ServiceContext,
    private readonly credentials: Credentials,
    private readonly handlers: Handlers,
  ) {
    super();
    this.setMaxListeners(0);
  }

  onModuleInit(): Promise<void> {
    const registry = this.context.peers.client(CatalogService);
    return follow(
      (options) => registry.watchCatalog({}, options),
      (snapshot) => this.#adopt(snapshot),
      this.context,
    );
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all([...this.#links.values()].map((link) => link.close()));
  }

  /** Exactly what the PDP judged, if this fabric holds it. */
  find({ capability, digest }: PermitClaims): Target | undefined {
    let target = this.current.judged(capability, digest);
    for (const revision of this.#replaced) target ??= revision.judged(capability, digest);
    return target;
  }

  /** The same, for when the PDP has heard of a change before this fabric has. */
  async await(claims: PermitClaims): Promise<Target | undefined> {
    const signal = AbortSignal.timeout(WAIT_FOR_REVISION_MS);
    while (this.current.number < claims.revision && !signal.aborted) {
      await once(this, 'change', { signal }).catch(() => {});
    }
    return this.find(claims);
  }

  /** The link to a Backend that is in use, if it is. */
  linkTo(backend: Backend): Link | undefined {
    return this.#links.get(digestOf(backend));
  }

  openLink(backend: Backend): Link {
    return new Link(backend, this.credentials.open(backend), this.context, () =>
      this.handlers.adapter((name) => this.current.target(name)),
    );
  }

  #adopt({ revision, documentsJson }: CatalogSnapshot): void {
    const catalog = new Catalog(parseJson(new TextDecoder().decode(documentsJson)) as unknown as Document[]);
    const links = new Map<string, Link>();
    for (const [name, backend] of catalog.all('Backend')) {
      const link = this.linkTo(backend) ?? this.openLink(backend);
      this.#links.set(digestOf(backend), link);
      links.set(name, link);
    }
    this.#replaced.unshift(this.current);
    this.current = new Revision(revision, catalog, links);
    setTimeout(() => this.#forgetOldest(), KEEP_REPLACED_MS).unref();
    this.emit('change');
  }

  #forgetOldest(): void {
    this.#replaced.pop();
    const used = new Set([this.current, ...this.#replaced].flatMap(({ links }) => [...links.values()]));
    for (const [digest, link] of this.#links) {
      if (used.has(link)) continue;
      this.#links.delete(digest);
      link.load.whenIdle(() => void link.close());
    }
  }
}
