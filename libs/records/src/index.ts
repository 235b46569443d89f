export type * from './admission.ts';
export type { AuditRecord, CallRecord, DecisionRecord, OperatorRecord, Outcome, StoredRecord } from './record.ts';
export { newId } from './record.ts';
export { Spool, SpoolFullError } from './spool.ts';
export { openLedgerSpool } from './spool-to-ledger.ts';
