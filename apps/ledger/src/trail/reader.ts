import { Injectable } from '@nestjs/common';
import type { BlockSignature, StoredRecord } from '#records';
import { runsOf } from '../runs.ts';
import { Store } from '../store/store.ts';
import { unpackLines } from './block-lines.ts';
import { uuidOf } from './entry.ts';
import type { Selection } from './selection.ts';

export type Order = 'asc' | 'desc';

export interface OpenBlock {
  readonly firstSeq: number;
  readonly lines: string[];
  readonly hash: string;
  readonly signed: BlockSignature;
}

export interface Found {
  readonly seq: number;
  readonly line: string;
  readonly record: StoredRecord;
}

const HEADERS_A_QUERY = 250;
const BYTES_A_QUERY = 2 * 2 ** 20;

/** Reads the chain. */
@Injectable()
export class Reader {
  constructor(private readonly store: Store) {}

  async head(): Promise<{ seq: number; hash: string } | undefined> {
    const select = { firstSeq: true, count: true, hash: true };
    const last = await this.store.prisma.block.findFirst({ select, orderBy: { firstSeq: 'desc' } });
    return last ? { seq: Number(last.firstSeq) + last.count - 1, hash: last.hash } : undefined;
  }

  /** As many records as fit the limits, and whether there may be more. */
  async page(
    selection: Selection,
    order: Order,
    fromSeq: number | undefined,
    limits: { records: number; bytes: number },
  ): Promise<{ records: Found[]; more: boolean }> {
    const records: Found[] = [];
    let bytes = 0;
    for await (const found of this.find(selection, order, fromSeq)) {
      bytes += found.line.length;
      if (records.push(found) >= limits.records || bytes >= limits.bytes) return { records, more: true };
    }
    return { records, more: false };
  }

  /** The selected records beyond `fromSeq`, without the provisional ones that a later record has replaced. */
  async *find(selection: Selection, order: Order, fromSeq?: number): AsyncGenerator<Found> {
    const isBeyond = (seq: number): boolean => !fromSeq || (order === 'asc' ? seq > fromSeq : seq < fromSeq);
    for await (const { firstSeq, lines } of this.blocks(selection, order, fromSeq)) {
      for (let step = 0; step < lines.length; step++) {
        const at = order === 'asc' ? step : lines.length - 1 - step;
        const [seq, line] = [firstSeq + at, lines[at]!];
        if (!isBeyond(seq) || !selection.mayBeOnLine(line)) continue;
        const record = JSON.parse(line) as StoredRecord;
        if (selection.has(record) && !(await this.#isReplaced(record))) yield { seq, line, record };
      }
    }
  }

  /** The blocks that may hold a selected record, beginning with the one that holds `fromSeq`. */
  async *blocks(selection: Selection, order: Order, fromSeq?: number): AsyncGenerator<OpenBlock> {
    const { block } = this.store.prisma;
    const AND = [...selection.blocks, ...(await this.#blockOfDecision(selection))];
    const select = { firstSeq: true, bytes: true, facets: selection.mayBeInBlock !== undefined };
    const orderBy = { firstSeq: order };
    let firstSeq = await this.#rangeFrom(order, fromSeq);
    for (;;) {
      const headers = await block.findMany({ where: { AND, firstSeq }, select, orderBy, take: HEADERS_A_QUERY });
      const likely = headers.filter(({ facets }) => selection.mayBeInBlock?.(facets) ?? true);
      for (const run of runsOf(likely, ({ bytes }) => bytes, BYTES_A_QUERY, HEADERS_A_QUERY)) {
        const where = { firstSeq: { in: run.map((header) => header.firstSeq) } };
        for (const row of await block.findMany({ where, omit: { terms: true, facets: true }, orderBy })) {
          const signed = { from: Number(row.firstSeq), signature: row.signature, erasure: row.erasure ?? undefined };
          yield { firstSeq: signed.from, lines: unpackLines(row), hash: row.hash, signed };
        }
      }
      if (headers.length < HEADERS_A_QUERY) return;
      firstSeq = { [order === 'asc' ? 'gt' : 'lt']: headers.at(-1)!.firstSeq };
    }
  }

  async #rangeFrom(order: Order, fromSeq: number | undefined): Promise<Record<string, bigint | number | undefined>> {
    if (!fromSeq) return {};
    if (order === 'desc') return { lte: fromSeq };
    const where = { firstSeq: { lte: fromSeq } };
    const { _max } = await this.store.prisma.block.aggregate({ where, _max: { firstSeq: true } });
    return { gte: _max.firstSeq ?? undefined };
  }

  async #blockOfDecision({ decision }: Selection): Promise<{ firstSeq: bigint }[]> {
    if (!decision) return [];
    const found = await this.store.prisma.recordId.findUnique({ where: { id: uuidOf(decision) } });
    return [{ firstSeq: found?.block ?? 0n }];
  }

  async #isReplaced(record: StoredRecord): Promise<boolean> {
    if (!record.provisional || record.kind !== 'call') return false;
    return (await this.store.prisma.recordId.count({ where: { id: record.decision, provisional: null } })) > 0;
  }
}
