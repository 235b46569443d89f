import { crc32 } from 'node:zlib';
import type { AuditRecord } from '#records';

/** Values that many records share. A block says which of them occur together. */
const FACETS = ['kind', 'client', 'user', 'capability', 'outcome', 'domain', 'backend'] as const;
/** Values so rare that a block which has one is worth opening. */
const RARE = ['correlation', 'operator', 'action', 'target'] as const;
export const FIELDS = [...FACETS, ...RARE];
export type Field = (typeof FIELDS)[number];

/** A record's field has one of these values. */
export interface Condition {
  readonly field: Field;
  readonly values: readonly string[];
}

const FACET_BYTES = 2;
const ROW_BYTES = FACETS.length * FACET_BYTES;
const SEEDS = Object.fromEntries(FIELDS.map((field) => [field, crc32(field)])) as Record<Field, number>;

/** Hashes may collide: they say which blocks to open, never which records match. */
export function termOf(field: Field, value: string): number {
  return crc32(value, SEEDS[field]) | 0;
}

export function fieldOf(record: AuditRecord, field: Field): string {
  const value = (record as Partial<Record<Field, unknown>>)[field];
  return typeof value === 'string' ? value : '';
}

/** What lets a search pass over a block without opening it. */
export function indexOf(records: readonly AuditRecord[]): { terms: number[]; facets: Buffer } {
  const terms = new Set<number>();
  const combinations: AuditRecord[] = [];
  for (const record of records) {
    const last = combinations.at(-1);
    if (!last || FACETS.some((field) => fieldOf(last, field) !== fieldOf(record, field))) combinations.push(record);
    for (const field of RARE) if (fieldOf(record, field)) terms.add(termOf(field, fieldOf(record, field)));
  }
  const facets = Buffer.alloc(combinations.length * ROW_BYTES);
  const known = FACETS.map(() => new Map<string, number>());
  combinations.forEach((record, row) => {
    FACETS.forEach((field, column) => {
      const value = fieldOf(record, field);
      let term = known[column]!.get(value);
      if (term === undefined) known[column]!.set(value, (term = termOf(field, value)));
      terms.add(term);
      facets.writeUInt16LE(term & 0xffff, row * ROW_BYTES + column * FACET_BYTES);
    });
  });
  return { terms: [...terms], facets };
}

/** Tells from a block's facets whether one record may meet all the conditions. Absent if the terms tell as much. */
export function facetTest(conditions: readonly Condition[]): ((facets: Uint8Array) => boolean) | undefined {
  const columns = conditions
    .map(({ field, values }) => ({
      offset: (FACETS as readonly Field[]).indexOf(field) * FACET_BYTES,
      hashes: values.map((value) => termOf(field, value) & 0xffff),
    }))
    .filter(({ offset }) => offset >= 0);
  if (columns.length < 2) return undefined;
  return (facets) => {
    const view = new DataView(facets.buffer, facets.byteOffset, facets.byteLength);
    for (let row = 0; row < facets.length; row += ROW_BYTES) {
      if (columns.every(({ offset, hashes }) => hashes.includes(view.getUint16(row + offset, true)))) return true;
    }
    return false;
  };
}
