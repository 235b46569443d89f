import type { RecordFilter } from '#proto/ledger/v1/audit';
import type { AuditRecord } from '#records';
import type { Prisma } from '../gen/client.ts';
import { timeOf } from '../store/values.ts';
import { type Condition, facetTest, fieldOf, FIELDS, termOf } from './block-index.ts';

/** The records that a filter asks for and a reader may see, as ever finer tests: of blocks, lines and records. */
export class Selection {
  readonly decision: string;
  readonly mayBeInBlock: ReturnType<typeof facetTest>;
  readonly #conditions: Condition[];
  readonly #since: Date | undefined;
  readonly #until: Date | undefined;
  readonly #spellings: string[][];

  constructor(filter: Partial<RecordFilter> = {}, domains: 'all' | string[] = 'all') {
    this.decision = filter.decision ?? '';
    this.#since = timeOf(filter.since ?? '', 'since');
    this.#until = timeOf(filter.until ?? '', 'until');
    this.#conditions = FIELDS.flatMap((field) => (filter[field] ? [{ field, values: [filter[field]] }] : []));
    if (domains !== 'all') this.#conditions.push({ field: 'domain', values: domains });
    this.mayBeInBlock = facetTest(this.#conditions);
    this.#spellings = [
      ...this.#conditions,
      ...(this.decision ? [{ field: 'decision', values: [this.decision] }] : []),
    ].map(({ field, values }) => values.map((value) => `"${field}":${JSON.stringify(value)}`));
  }

  get isEverything(): boolean {
    return this.#spellings.length === 0 && !this.#since && !this.#until;
  }

  get blocks(): Prisma.BlockWhereInput[] {
    return [
      { latest: { gte: this.#since }, earliest: { lt: this.#until } },
      ...this.#conditions.map(({ field, values }) => ({
        terms: { hasSome: values.map((value) => termOf(field, value)) },
      })),
    ];
  }

  mayBeOnLine(line: string): boolean {
    return this.#spellings.every((spellings) => spellings.some((spelling) => line.includes(spelling)));
  }

  has(record: AuditRecord): boolean {
    const time = new Date(record.time);
    if ((this.#since && time < this.#since) || (this.#until && time >= this.#until)) return false;
    if (this.decision && !(record.kind === 'call' && record.decision === this.decision)) return false;
    return this.#conditions.every(({ field, values }) => values.includes(fieldOf(record, field)));
  }
}
