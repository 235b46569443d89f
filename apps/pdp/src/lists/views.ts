import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { type Caller, type Grant, type Occasion, viewKey, viewOf } from '#policy';
import { ServiceContext } from '#service';
import type { BusTool } from '../bus-tools/definitions.ts';
import { pdpSettings } from '../settings.ts';
import type { State } from '#snapshots';
import { busToolsFor, listingOf, pageOf } from './listing.ts';

export interface CachedView {
  readonly key: string;
  readonly grants: readonly Grant[];
  readonly busTools: readonly BusTool[];
  readonly fromMs: number;
  readonly validUntilMs: number;
}

export interface Page {
  readonly digest: string;
  readonly viewDigest: string;
  readonly membersJson: Buffer;
}

/**
 * What callers are shown, kept under everything that shaped it: the state, the caller and the time.
 * A view only ever fills a list. No call is allowed because of one.
 */
@Injectable()
export class Views {
  readonly #views = new LRUCache<string, CachedView>({
    maxSize: 500_000,
    sizeCalculation: ({ grants, key }) => grants.length + Math.ceil(key.length / 10),
  });
  readonly #pages = new LRUCache<string, Page & Pick<CachedView, 'fromMs'>>({
    maxSize: 64 * 2 ** 20,
    sizeCalculation: ({ membersJson }, key) => membersJson.length + key.length + 500,
  });
  readonly #pageSize: number;
  #state: State | undefined;

  constructor(context: ServiceContext) {
    this.#pageSize = context.config.get(pdpSettings).pageSize;
  }

  of(state: State, caller: Caller, occasion: Occasion): CachedView {
    if (state !== this.#state) this.#startOver(state);
    const key = viewKey(state, caller, occasion.domain);
    const { nowMs } = occasion;
    let view = this.#views.get(key);
    if (!view || nowMs < view.fromMs || nowMs >= view.validUntilMs) {
      const { grants, validUntilMs } = viewOf(state, caller, occasion);
      this.#views.set(key, (view = { key, grants, busTools: busToolsFor(grants), fromMs: nowMs, validUntilMs }));
    }
    return view;
  }

  page(state: State, caller: Caller, occasion: Occasion, method: string, cursor: string): Page {
    const view = this.of(state, caller, occasion);
    const key = JSON.stringify([method, cursor]) + view.key;
    let page = this.#pages.get(key);
    if (page?.fromMs !== view.fromMs) {
      this.#pages.set(key, (page = { ...this.#render(view, method, cursor), fromMs: view.fromMs }));
    }
    return page;
  }

  #render({ grants }: CachedView, method: string, cursor: string): Page {
    const { member, entries } = listingOf(grants, method);
    const { page, nextCursor } = pageOf(entries, cursor, this.#pageSize);
    const more = nextCursor ? `,"nextCursor":"${nextCursor}"` : '';
    const membersJson = Buffer.from(`"${member}":[${page.map(({ json }) => json).join()}]${more}`);
    const digest = hash('sha256', membersJson, 'base64url');
    const isWhole = page.length === entries.length;
    const viewDigest = isWhole ? digest : hash('sha256', entries.map(({ json }) => json).join(), 'base64url');
    return { digest, viewDigest, membersJson };
  }

  #startOver(state: State): void {
    this.#state = state;
    this.#views.clear();
    this.#pages.clear();
  }
}
