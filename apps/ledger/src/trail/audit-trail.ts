import { toJson } from '@bufbuild/protobuf';
import type { JsonObject } from '#json';
import type {
  GetCheckpointResponse,
  ListCallersRequest,
  QueryRequest,
  RecentCaller,
  RecordPage,
} from '#proto/ledger/v1/audit';
import { AuditService, RecordFilterSchema } from '#proto/ledger/v1/audit';
import { type CallRecord, Signer, withMember } from '#records';
import { type Call, domainsOf, requireRole } from '#rpc';
import { Serves } from '#service';
import { Store } from '../store/store.ts';
import { badPageToken, pageSizeOf, type Plain, timeOf } from '../store/values.ts';
import { actionEntry } from './entry.ts';
import { Journal } from './journal.ts';
import { type Order, Reader } from './reader.ts';
import { Selection } from './selection.ts';

type Page = Plain<RecordPage>;

const PAGE_BYTES = 8 * 2 ** 20;

@Serves(AuditService)
export class AuditTrail {
  constructor(
    private readonly store: Store,
    private readonly reader: Reader,
    private readonly journal: Journal,
    private readonly signer: Signer,
  ) {}

  async query(request: QueryRequest, { signedIn }: Call): Promise<Page> {
    const selection = new Selection(request.filter, signedIn ? domainsOf(signedIn, 'auditor', 'operator') : 'all');
    const page = await this.#selected(selection, 'desc', request);
    // Asked second, so that a write which gets its record meanwhile is not shown twice.
    const running = request.pageToken ? [] : await this.#running(selection);
    return { ...page, recordsJson: [...running, ...page.recordsJson] };
  }

  async export(request: QueryRequest, { operator }: Call): Promise<Page> {
    const selection = new Selection(request.filter, domainsOf(operator, 'auditor'));
    if (!request.filter) requireRole(operator, 'auditor', '*');
    if (!request.pageToken) await this.#recordExport(operator.name, request);
    return selection.isEverything ? this.#chain(selection, request) : this.#selected(selection, 'asc', request);
  }

  async getCheckpoint(): Promise<Plain<GetCheckpointResponse>> {
    const head = await this.reader.head();
    return {
      checkpointJson: head ? JSON.stringify(this.signer.checkpoint(head)) : '',
      publicKey: this.signer.publicKey.export({ type: 'spki', format: 'pem' }).toString(),
    };
  }

  async listCallers({ capabilities, since }: ListCallersRequest): Promise<{ callers: Plain<RecentCaller>[] }> {
    const from = timeOf(since, 'since');
    const rows = await this.store.prisma.usage.groupBy({
      by: ['capability', 'client'],
      where: { capability: { in: capabilities }, allowed: { gt: 0 }, day: { gte: from }, lastUsed: { gte: from } },
      _sum: { allowed: true },
      _max: { lastUsed: true },
      orderBy: [{ capability: 'asc' }, { client: 'asc' }],
    });
    return {
      callers: rows.map(({ capability, client, _sum, _max }) => ({
        capability,
        client,
        calls: _sum.allowed ?? 0,
        lastUsed: _max.lastUsed?.toISOString() ?? '',
      })),
    };
  }

  async #selected(selection: Selection, order: Order, request: QueryRequest): Promise<Page> {
    const limits = { records: pageSizeOf(request), bytes: PAGE_BYTES };
    const { records, more } = await this.reader.page(selection, order, seqOf(request), limits);
    return { recordsJson: records.map(({ line }) => line), nextPageToken: more ? String(records.at(-1)!.seq) : '' };
  }

  /** Whole blocks, each with its signature. The page that reaches the head closes with a checkpoint. */
  async #chain(everything: Selection, request: QueryRequest): Promise<Page> {
    const head = await this.reader.head();
    const recordsJson: string[] = [];
    let bytes = 0;
    for await (const { firstSeq, lines, signed } of this.reader.blocks(everything, 'asc', seqOf(request))) {
      const nextSeq = firstSeq + lines.length;
      const closes = head !== undefined && nextSeq > head.seq;
      const last = withMember(lines.pop()!, 'signed', signed);
      recordsJson.push(...lines, closes ? withMember(last, 'checkpoint', this.signer.checkpoint(head)) : last);
      bytes += lines.reduce((sum, line) => sum + line.length, last.length);
      if (closes) break;
      if (recordsJson.length >= pageSizeOf(request) || bytes >= PAGE_BYTES)
        return { recordsJson, nextPageToken: String(nextSeq) };
    }
    return { recordsJson, nextPageToken: '' };
  }

  /** A write is on record from its admission, though it joins the chain only with its outcome. */
  async #running(selection: Selection): Promise<string[]> {
    const rows = await this.store.prisma.$queryRaw<{ record: string }[]>`
      SELECT record FROM admissions WHERE expires_at IS NULL AND state = 'running'
      AND NOT EXISTS (SELECT FROM record_ids WHERE id = decision) ORDER BY turn DESC`;
    return rows
      .map(({ record }) => `{"kind":"call","outcome":"running",${record.slice(1)}`)
      .filter((line) => selection.has(JSON.parse(line) as CallRecord));
  }

  async #recordExport(operator: string, { filter }: QueryRequest): Promise<void> {
    const details = filter && toJson(RecordFilterSchema, filter);
    const entry = actionEntry({
      operator,
      action: 'audit.export',
      target: 'audit',
      details: details as JsonObject | undefined,
    });
    await this.store.transaction((tx) => this.journal.append(tx, [entry]));
  }
}

function seqOf({ pageToken }: QueryRequest): number | undefined {
  if (!/^\d{0,15}$/.test(pageToken)) throw badPageToken();
  return Number(pageToken) || undefined;
}
