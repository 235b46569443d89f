import { estimateTokenCount } from 'tokenx';
import type { Entry } from '../lists/listing.ts';
import { oncePer } from '../once.ts';

const tokensOf = oncePer(({ json }: Entry) => estimateTokenCount(json));

/** About how much of a model's context a list takes. */
export function tokensIn(entries: readonly Entry[]): number {
  return entries.reduce((sum, entry) => sum + tokensOf(entry), 0);
}
