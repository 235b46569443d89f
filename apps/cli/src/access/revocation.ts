import { type Confirmation, RevocationService } from '#proto/entitlements/v1/revocation';
import { operatorApi } from '../api.ts';
import type { GlobalOptions } from '../command.ts';
import { note, print, printable, printJson, printRows } from '../output.ts';

type Options = GlobalOptions & { reason?: string };

export async function revoke(kind: string, name: string, options: Options): Promise<void> {
  const api = await operatorApi(RevocationService, options);
  report({ kind, name, status: 'revoked' }, await api.revoke({ kind, name, reason: options.reason }), options);
}

export async function restore(kind: string, name: string, options: Options): Promise<void> {
  const api = await operatorApi(RevocationService, options);
  report({ kind, name, status: 'restored' }, await api.restore({ kind, name, reason: options.reason }), options);
}

export async function listRevoked(options: GlobalOptions): Promise<void> {
  const { revocations } = await (await operatorApi(RevocationService, options)).listRevocations({});
  printRows(
    revocations.map(({ kind, name, operator, time, reason }) => ({ kind, name, operator, time, reason })),
    { kind: (r) => r.kind, name: (r) => r.name, by: (r) => r.operator, since: (r) => r.time, reason: (r) => r.reason },
    options,
    'Nothing is revoked.',
  );
}

function report(
  change: { kind: string; name: string; status: string },
  { confirmed, unconfirmed, approvalsVoided }: Confirmation,
  { json }: Options,
): void {
  const stragglers = unconfirmed.map(({ instance, writesStopAt, stopsAt }) => ({ instance, writesStopAt, stopsAt }));
  const tally = `${confirmed.length} of ${confirmed.length + stragglers.length} PDP replicas`;
  if (json) printJson({ ...change, confirmed, unconfirmed: stragglers, approvalsVoided });
  else print(`The ${change.kind} ${printable(change.name)} is ${change.status}. Confirmed by ${tally}.`);
  for (const { instance, writesStopAt, stopsAt } of stragglers) {
    note(
      `${instance} has not confirmed. Unless it hears of this first, it stops writes at ${writesStopAt} and everything at ${stopsAt}.`,
    );
  }
  if (!approvalsVoided) note('The ledger did not answer. Waiting approvals are voided as soon as it does.');
  if (stragglers.length > 0) process.exitCode = 1;
}
