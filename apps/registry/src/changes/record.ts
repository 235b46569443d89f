import { randomBytes } from 'node:crypto';
import type { Backend } from '#documents';
import { Code, RpcError } from '#rpc';
import { type Edit, type Entry, storedEntry, verbOf } from '../catalog/state.ts';
import type { Change, Prisma, Review } from '../gen/client.ts';
import type { Transaction } from '../store.ts';
import type { Assessment } from './assessor.ts';

export type Status = 'pending' | 'approved' | 'active' | 'rejected' | 'superseded' | 'refused';
export const OPEN = ['pending', 'approved'] satisfies Status[];

/** A change without its two large columns. */
export type ChangeHead = Omit<Change, 'edits' | 'report'> & { reviews: Review[] };
export const HEAD = {
  omit: { edits: true, report: true },
  include: { reviews: { orderBy: { position: 'asc' } } },
} as const satisfies Prisma.ChangeDefaultArgs;

/** The JSON of a document as it was and as it will be. An empty text stands for no document. */
export interface StoredEdit {
  readonly id: string;
  readonly beforeJson: string;
  readonly afterJson: string;
}

/** Random, so that an id copied from staging names nothing in production. */
export function newChangeId(): string {
  return `c-${randomBytes(5).toString('hex')}`;
}

export function noSuchChange(id: string): RpcError {
  return new RpcError(Code.NOT_FOUND, `There is no change ${id} in your domains.`);
}

export async function findChange(db: Transaction, id: string): Promise<ChangeHead> {
  const change = /^[\w-]+$/.test(id) && (await db.change.findUnique({ where: { id }, ...HEAD }));
  if (!change) throw noSuchChange(id);
  return change;
}

export function updateChange(
  tx: Transaction,
  id: string,
  data: Prisma.ChangeUpdateInput & { status?: Status },
): Promise<ChangeHead> {
  return tx.change.update({ where: { id }, data: { ...data, updatedAt: new Date() }, ...HEAD });
}

export async function editsOf(db: Transaction, { id, source }: ChangeHead): Promise<Edit[]> {
  const { edits } = await db.change.findUniqueOrThrow({ where: { id }, select: { edits: true } });
  return (JSON.parse(edits) as StoredEdit[]).map(({ id, beforeJson, afterJson }) => {
    const entry = (json: string): Entry | undefined => (json ? storedEntry({ id, source, json }) : undefined);
    return { id, before: entry(beforeJson), after: entry(afterJson) };
  });
}

export function storedEdits(edits: readonly Edit[]): StoredEdit[] {
  return edits.map(({ id, before, after }) => ({ id, beforeJson: before?.json ?? '', afterJson: after?.json ?? '' }));
}

type Assessed = 'base' | 'basis' | 'domains' | 'awaiting' | 'fabrics' | 'summary' | 'edits' | 'report';

/** The columns that hold an assessment. Writing them asks every domain for its review. */
export function columnsOf({ proposal: { before, edits }, domains, basis, report }: Assessment): Pick<Change, Assessed> {
  const backends = edits
    .map(({ after }) => after?.document)
    .filter((document): document is Backend => document?.kind === 'Backend');
  return {
    base: before.revision,
    basis,
    domains,
    awaiting: domains,
    fabrics: [...new Set(backends.map(({ domain }) => domain))],
    summary: summaryOf(edits),
    edits: JSON.stringify(storedEdits(edits)),
    report: JSON.stringify(report),
  };
}

function summaryOf(edits: readonly Edit[]): string {
  const byVerb = Object.groupBy(edits, verbOf);
  const verbs = (['added', 'changed', 'removed'] as const).filter((verb) => byVerb[verb]);
  return verbs.map((verb) => `${byVerb[verb]!.length} ${verb}`).join(', ');
}
