import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { PdpService } from '#proto/pdp/v1/pdp';
import { Code, RpcError } from '#rpc';
import { ServiceContext } from '#service';
import { ErrorCode, McpError } from './errors.ts';
import { Gatekeeper } from './gatekeeper.ts';
import type { McpRequest } from './request.ts';

/** A list depends on who asks, and a revocation must show at once. */
export const PRIVATE_AND_FRESH = '"ttlMs":0,"cacheScope":"private"';

/**
 * Answers lists. The PDP is asked every time, and names the page by its digest;
 * the gateway only saves it from sending the same bytes again.
 */
@Injectable()
export class Lists {
  readonly #pages = new LRUCache<string, Uint8Array>({
    maxSize: 64 * 2 ** 20,
    sizeCalculation: (page) => page.length + 1,
  });
  readonly #lastDigests = new LRUCache<string, string>({
    maxSize: 8 * 2 ** 20,
    sizeCalculation: (_digest, key) => key.length,
  });

  constructor(
    private readonly context: ServiceContext,
    private readonly gatekeeper: Gatekeeper,
  ) {}

  async answer(request: McpRequest): Promise<void> {
    const {
      caller,
      reply,
      message: { method, params, modern },
    } = request;
    const cursor = params.cursor ?? '';
    if (typeof cursor !== 'string') throw new McpError(200, ErrorCode.invalidParams, 'The cursor must be a string.');

    const key = `${method} ${caller.domain} ${caller.identityJson} ${cursor}`;
    const heldDigest = this.#lastDigests.get(key) ?? '';
    const held = this.#pages.get(heldDigest);
    const { recognition, digest, membersJson } = await this.context.peers
      .client(PdpService)
      .list({ caller, method, cursor, heldDigests: held ? [heldDigest] : [] })
      .catch(explainBadCursor);
    await this.gatekeeper.demandKnown(request, recognition);

    const page = held && digest === heldDigest ? held : this.#keep(key, digest, membersJson);
    reply.result({ text: modern ? PRIVATE_AND_FRESH : '', bytes: page });
  }

  /** Keeps a copy: the bytes are a view of a whole frame. */
  #keep(key: string, digest: string, page: Uint8Array): Uint8Array {
    this.#lastDigests.set(key, digest);
    this.#pages.set(digest, new Uint8Array(page));
    return page;
  }
}

function explainBadCursor(error: unknown): never {
  const isCallers = error instanceof RpcError && error.code === Code.INVALID_ARGUMENT;
  throw isCallers ? new McpError(200, ErrorCode.invalidParams, error.message) : error;
}
