import { toJson } from '@bufbuild/protobuf';
import { parseJson } from '#json';
import { type Approval, ApprovalSchema, ApprovalService } from '#proto/ledger/v1/approvals';
import { operatorApi } from '../api.ts';
import type { GlobalOptions } from '../command.ts';
import { print, printFields, printJson, printRows } from '../output.ts';
import { pages } from '../pages.ts';

type DecideOptions = GlobalOptions & { reason?: string };

export async function list(options: GlobalOptions & { status: string; all?: boolean; client?: string }): Promise<void> {
  const api = await operatorApi(ApprovalService, options);
  const request = { status: options.all ? '' : options.status, client: options.client };
  const found = await Array.fromAsync(pages((pageToken) => api.list({ ...request, pageToken })));
  const approvals = found.flatMap((page) => page.approvals);
  if (options.json) return approvals.map(jsonOf).forEach(printJson);
  printRows(
    approvals,
    {
      id: (one) => one.id,
      status: (one) => one.status,
      client: (one) => one.client,
      user: (one) => one.user,
      capability: (one) => one.capability,
      by: (one) => one.rules.flatMap(({ by }) => by),
      expires: (one) => one.expiresAt,
    },
    options,
    `No request is ${request.status || 'on record'}.`,
  );
}

export async function show(id: string, options: GlobalOptions): Promise<void> {
  const approval = await (await operatorApi(ApprovalService, options)).get({ id });
  if (options.json) return printJson(jsonOf(approval));
  printFields({
    Request: approval.id,
    Status: approval.status,
    Reason: approval.reason,
    Client: approval.client,
    For: approval.user,
    Capability: `${approval.capability} ${approval.version} (${approval.risk}, ${approval.domain})`,
    Arguments: approval.argumentsJson || 'restricted, or erased',
    Facts: approval.factsJson === '{}' ? '' : approval.factsJson,
    Asked: approval.requestedAt,
    Expires: approval.expiresAt,
    ...numbered(
      'Rule',
      approval.rules,
      ({ policy, rule, by, count }) => `${policy}: ${rule} (needs ${count} of ${by.join(', ') || 'the approvers'})`,
    ),
    ...numbered(
      'Vote',
      approval.votes,
      ({ operator, approves, time, reason }) =>
        `${operator} ${approves ? 'approved' : 'rejected'} at ${time} ${reason}`,
    ),
    ...numbered(
      'Identical',
      approval.identicalCalls,
      ({ time, outcome, decision, approval }) =>
        `${time} ${decision ? `call ${decision}` : `request ${approval}`}: ${outcome}`,
    ),
  });
}

export async function approve(id: string, options: DecideOptions): Promise<void> {
  const approval = await (await operatorApi(ApprovalService, options)).approve({ id, reason: options.reason });
  if (options.json) printJson(jsonOf(approval));
  else if (approval.status === 'approved') print(`Approved. The call can run once, until ${approval.expiresAt}.`);
  else print('Your approval is recorded. The request still needs another.');
}

export async function reject(id: string, options: DecideOptions): Promise<void> {
  const approval = await (await operatorApi(ApprovalService, options)).reject({ id, reason: options.reason });
  if (options.json) printJson(jsonOf(approval));
  else print('Rejected.');
}

function jsonOf(approval: Approval): object {
  const { argumentsJson, factsJson, ...members } = toJson(ApprovalSchema, approval);
  return { ...members, arguments: argumentsJson && parseJson(argumentsJson), facts: factsJson && parseJson(factsJson) };
}

function numbered<T>(label: string, items: readonly T[], describe: (item: T) => string): Record<string, string> {
  return Object.fromEntries(
    items.map((item, index) => [items.length > 1 ? `${label} ${index + 1}` : label, describe(item)]),
  );
}
