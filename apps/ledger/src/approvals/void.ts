import type { VoidApprovalsRequest } from '#proto/ledger/v1/ledger';
import { Code, RpcError } from '#rpc';
import type { Transaction } from '../store/transaction.ts';
import { storable } from '../store/values.ts';

/** One that is in use expires, so that it is not good again if its call is released. */
const VOID = `
  UPDATE approvals SET expires_at = now(), status = CASE status WHEN 'used' THEN status ELSE 'void' END,
    reason = CASE status WHEN 'used' THEN reason ELSE $3 END
  WHERE status IN ('pending', 'approved', 'used') AND expires_at > now() AND CASE $1
    WHEN 'client' THEN client = $2
    WHEN 'capability' THEN capability = $2
    WHEN 'user' THEN "user" = $2 OR strpos(votes, $4) > 0
    ELSE true END
  RETURNING id, status, domain`;

export async function voidApprovals(
  tx: Transaction,
  { of, reason }: VoidApprovalsRequest,
): Promise<{ id: string; domain: string }[]> {
  if (!of.value) throw new RpcError(Code.INVALID_ARGUMENT, 'Say whose approvals to void.');
  const name = String(of.value);
  tx.lock('writes');
  const values = [of.case, storable(name), storable(reason, 1000), `"operator":${JSON.stringify(name)},`];
  const rows = await tx.read<{ id: string; status: string; domain: string }>(VOID, values);
  return rows.filter(({ status }) => status === 'void');
}
