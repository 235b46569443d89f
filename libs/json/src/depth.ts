import { isExactNumber } from './exact.ts';

/** Whether arrays and objects nest more than `limit` deep. Looks no deeper than that. */
export function exceedsDepth(value: unknown, limit: number): boolean {
  if (typeof value !== 'object' || value === null || isExactNumber(value)) return false;
  if (limit === 0) return true;
  return (Array.isArray(value) ? value : Object.values(value)).some((item) => exceedsDepth(item, limit - 1));
}
