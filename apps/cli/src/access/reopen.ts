import { RecoveryService } from '#proto/entitlements/v1/recovery';
import { operatorApi } from '../api.ts';
import type { GlobalOptions } from '../command.ts';
import { print, printJson } from '../output.ts';

const UNCONFIRMED = `The bus is closed, because its database was restored and has forgotten what came after the backup.
  1. See what is revoked:                       mcpbus access revoked
  2. Revoke again whatever is missing there:    mcpbus revoke client|user|capability NAME
  3. Void every approval, and open the bus:     mcpbus reopen --confirm`;

export async function reopen(options: GlobalOptions & { confirm?: boolean; reason?: string }): Promise<void> {
  const recovery = await operatorApi(RecoveryService, options);
  const { closed } = await recovery.getClosure({});
  if (closed && !options.confirm) throw new Error(UNCONFIRMED);
  const approvalsVoided = closed ? (await recovery.reopen({ reason: options.reason })).approvalsVoided : 0;
  if (options.json) printJson({ reopened: closed, approvalsVoided });
  else print(closed ? `The bus is open. Approvals voided: ${approvalsVoided}.` : 'The bus is not closed.');
}
