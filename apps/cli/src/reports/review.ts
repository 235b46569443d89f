import { type GrantUse, ReviewService } from '#proto/ledger/v1/reports';
import { operatorApi } from '../api.ts';
import { periodOf } from '../audit/times.ts';
import type { GlobalOptions } from '../command.ts';
import { note, print, printJson } from '../output.ts';
import { pages } from '../pages.ts';
import { printReport, type ReportOptions } from './table.ts';

export async function list(options: ReportOptions): Promise<void> {
  const { since } = periodOf(options);
  const api = await operatorApi(ReviewService, options);
  const found = await Array.fromAsync(pages((pageToken) => api.listEntitlements({ since, pageToken })));
  const rows = found
    .flatMap((page) => page.entitlements)
    .map(({ name, owner, granted, unused, signOff }) => ({
      entitlement: name,
      owner,
      granted,
      unused,
      signedBy: signOff?.operator ?? '',
      signedAt: signOff?.time ?? '',
      changedSince: signOff?.outdated ?? '',
    }));
  printReport(rows, options, 'There is no entitlement within your domains.');
}

export async function show(name: string, options: ReportOptions): Promise<void> {
  const { grants } = await (await operatorApi(ReviewService, options)).getEntitlement({ name, ...periodOf(options) });
  printReport(grants.map(rowOf), options, `${name} holds nothing.`);
}

export async function propose(name: string, options: ReportOptions): Promise<void> {
  const review = await (await operatorApi(ReviewService, options)).getEntitlement({ name, ...periodOf(options) });
  if (options.json) return printJson({ entitlement: name, unused: review.unused, proposal: review.proposalYaml });
  print(review.proposalYaml.trimEnd());
  note(`This keeps ${review.granted - review.unused} of ${review.granted} grants.`);
}

export async function signOff(name: string, options: GlobalOptions & { note?: string }): Promise<void> {
  const { operator, time } = await (await operatorApi(ReviewService, options)).signOff({ name, note: options.note });
  if (options.json) printJson({ entitlement: name, operator, time });
  else print(`Recorded: ${operator} has reviewed ${name}.`);
}

export async function capabilities(options: ReportOptions): Promise<void> {
  const request = { ...periodOf(options), pageSize: 10_000 };
  const api = await operatorApi(ReviewService, options);
  const found = await Array.fromAsync(pages((pageToken) => api.listUnusedCapabilities({ ...request, pageToken })));
  printReport(found.flatMap((page) => page.capabilities).map(rowOf), options, 'Every capability is in use.');
}

function rowOf({ capability, domain, risk, lastUsed, unused }: GrantUse) {
  return { capability, domain, risk, lastUsed, unused };
}
