import { LRUCache } from 'lru-cache';
import type { Identity } from '#policy';

const parsed = new LRUCache<string, Identity>({
  max: 50_000,
  maxSize: 32 * 2 ** 20,
  sizeCalculation: (_identity, text) => text.length,
  memoMethod: (text) => JSON.parse(text) as Identity,
});

/** The gateway sends the same text for every use of a token, so it is read once. What it may do is never kept. */
export function identityOf(identityJson: string | undefined): Identity | null {
  return identityJson ? parsed.memo(identityJson) : null;
}
