import { parseJson } from '#json';
import { CallService, Resolution } from '#proto/ledger/v1/calls';
import type { DecisionRecord } from '#records';
import { operatorApi } from '../api.ts';
import { type GlobalOptions, UsageError } from '../command.ts';
import { print, printJson, printRows } from '../output.ts';
import { pages } from '../pages.ts';

export async function list(options: GlobalOptions): Promise<void> {
  const api = await operatorApi(CallService, options);
  const calls = (await Array.fromAsync(pages((pageToken) => api.list({ pageToken }))))
    .flatMap(({ recordsJson }) => recordsJson.map((json) => parseJson(json) as unknown as DecisionRecord))
    .map((record) => ({ id: record.decision, outcome: 'unknown', ...record }));
  printRows(
    calls,
    {
      decision: (call) => call.decision,
      time: (call) => call.time,
      client: (call) => call.client,
      user: (call) => call.user,
      capability: (call) => call.capability,
      arguments: (call) => JSON.stringify(call.arguments),
    },
    options,
    'Every write has a known outcome.',
  );
}

export async function resolve(
  decision: string,
  options: GlobalOptions & { done?: boolean; notDone?: boolean; reason?: string },
): Promise<void> {
  const { done, notDone, reason } = options;
  if (!done && !notDone)
    throw new UsageError('Look in the backend, then say whether the call took effect: --done or --not-done.');
  const api = await operatorApi(CallService, options);
  await api.resolve({ decision, resolution: done ? Resolution.DONE : Resolution.NOT_DONE, reason });
  if (options.json) printJson({ id: decision, decision, status: done ? 'done' : 'not_done' });
  else
    print(
      done
        ? 'Settled as done. A retry is told so.'
        : 'Settled as not done. Its approval and budgets are released, and a retry runs.',
    );
}
