import { randomUUID } from 'node:crypto';
import { type Json, type JsonObject, parseJson } from '#json';
import { JourneyService, type Receipt, type Run } from '#proto/orchestrator/v1/orchestrator';
import { operatorApi } from '../api.ts';
import { type GlobalOptions, UsageError } from '../command.ts';
import { print, printFields, printJson, printRows } from '../output.ts';
import { pages } from '../pages.ts';

type EventOptions = GlobalOptions & { subject: string; type?: string; data?: string; id?: string };
type Removal = { name: string; reason: string; detail?: string };
type Step = { number: number; action: string; outcome: string; ranked: string[]; removed: Removal[] };

export async function start(journey: string, options: EventOptions): Promise<void> {
  const request = requestOf(journey, options);
  const receipt = await (await operatorApi(JourneyService, options)).start(request);
  printReceipt(receipt, options, 'Started', 'Nothing started: the event is a repeat, or the subject is already in');
}

export async function signal(journey: string, options: EventOptions): Promise<void> {
  const request = requestOf(journey, options);
  const receipt = await (await operatorApi(JourneyService, options)).signal(request);
  printReceipt(receipt, options, 'Signalled', 'Nothing changed: the event was already given to');
}

export async function simulate(journey: string, options: EventOptions): Promise<void> {
  const request = requestOf(journey, options);
  const api = await operatorApi(JourneyService, options);
  const { catalog, entitled, offered, ranked, decisionJson } = await api.simulate(request);
  if (options.json) return printJson({ catalog, entitled, offered, ranked });
  const { context, actions, removed, dropped } = JSON.parse(decisionJson) as {
    context: { profile: JsonObject };
    actions: string[];
    removed: Removal[];
    dropped: string[];
  };
  printFields({
    Catalog: `${catalog.length} capabilities`,
    Entitled: entitled,
    Offered: offered,
    Ranked: ranked,
    Profile: JSON.stringify(context.profile),
    'Actions, best first': actions.length > 0 ? actions : 'none',
    Removed: removed.map(textOf),
    'Dropped from the ranking': dropped,
  });
}

export async function list(
  journey: string | undefined,
  options: GlobalOptions & { subject?: string; status?: string },
): Promise<void> {
  const api = await operatorApi(JourneyService, options);
  const { subject, status } = options;
  const all = await Array.fromAsync(
    pages((pageToken) => api.list({ journey, subject, status, pageToken, pageSize: 500 })),
  );
  printRows(
    all.flatMap(({ runs }) => runs.map(summaryOf)),
    {
      id: (run) => run.id,
      journey: (run) => run.journey,
      subject: (run) => run.subject,
      status: (run) => run.status,
      reason: (run) => run.reason,
      started: (run) => run.startedAt,
    },
    options,
    'No journey matches.',
  );
}

export async function show(id: string, options: GlobalOptions): Promise<void> {
  const run = await (await operatorApi(JourneyService, options)).get({ id });
  const steps = run.stepsJson.map((json) => parseJson(json) as unknown as Step);
  if (options.json) return printJson({ ...summaryOf(run), steps });
  printRun(run, options);
  print();
  const columns = {
    step: (step: Step) => step.number,
    action: (step: Step) => step.action,
    outcome: (step: Step) => step.outcome,
    ranked: (step: Step) => step.ranked,
    removed: (step: Step) => step.removed.map(textOf),
  };
  printRows(steps, columns, options, 'It has tried no action yet.');
}

export async function cancel(id: string, options: GlobalOptions): Promise<void> {
  printRun(await (await operatorApi(JourneyService, options)).cancel({ id }), options);
}

export async function resume(id: string, options: GlobalOptions & { done?: boolean; result?: string }): Promise<void> {
  const request = { id, done: options.done, resultJson: JSON.stringify(jsonIn('--result', options.result)) };
  printRun(await (await operatorApi(JourneyService, options)).resume(request), options);
}

function requestOf(journey: string, { subject, type, data, id = randomUUID() }: EventOptions) {
  const event = { specversion: '1.0', id, source: 'mcpbus-cli', type, subject, data: jsonIn('--data', data) };
  return { journey, eventJson: JSON.stringify(event) };
}

function jsonIn(option: string, text: string | undefined): Json | undefined {
  try {
    return text === undefined ? undefined : parseJson(text);
  } catch (error) {
    throw new UsageError(`${option} is not JSON: ${(error as Error).message}`);
  }
}

function summaryOf({ id, journey, subject, status, reason, startedBy, startedAt, pendingJson }: Run) {
  return { id, journey, subject, status, reason, startedBy, startedAt, pending: parseJson(pendingJson || 'null') };
}

function printRun(run: Run, { json }: GlobalOptions): void {
  if (json) return printJson(summaryOf(run));
  printFields({
    Id: run.id,
    Journey: run.journey,
    Subject: run.subject,
    Started: `${run.startedAt} by ${run.startedBy}`,
    Status: run.reason ? `${run.status}: ${run.reason}` : run.status,
    Pending: run.pendingJson,
  });
}

function printReceipt({ id, accepted }: Receipt, { json }: GlobalOptions, done: string, notDone: string): void {
  if (json) printJson({ id, accepted });
  else print(`${accepted ? done : notDone} ${id}`);
}

function textOf({ name, reason, detail }: Removal): string {
  return `${name} (${detail ? `${reason}: ${detail}` : reason})`;
}
