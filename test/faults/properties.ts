import { type Arrival, BUDGET } from './bank.ts';
import type { Call, Intent } from './load.ts';

/** What the agents saw, what the backend saw, and what the ledger says. */
export interface History {
  readonly intents: ReadonlyMap<string, Intent>;
  readonly calls: readonly Call[];
  readonly arrivals: readonly Arrival[];
  /** The trace ids of the records in the trail. */
  readonly recorded: ReadonlySet<string>;
}

const writesOf = ({ arrivals }: History) => arrivals.filter(({ path }) => path !== '/balance');

export function unauthorizedDispatches({ arrivals, intents }: History): string[] {
  return arrivals.flatMap(({ path, ref, amount }) => {
    const intent = intents.get(ref);
    const isAsAsked = intent && path === `/${intent.tool}` && amount === intent.args?.amount;
    const why = isAsAsked ? intent.forbidden : 'nobody asked for it';
    return why ? [`${path} ${ref} was dispatched, though ${why}`] : [];
  });
}

export function repeatedWrites(history: History): string[] {
  return [...Map.groupBy(writesOf(history), ({ ref }) => ref)]
    .filter(([, all]) => all.length > 1)
    .map(([ref, all]) => {
      const calls = history.calls.filter(({ intent }) => intent.ref === ref);
      return `${ref} was carried out ${all.length} times: ${JSON.stringify(calls)}`;
    });
}

export function overspentBudgets(history: History): string[] {
  const payments = writesOf(history).filter(({ path }) => path === '/pay');
  return [...Map.groupBy(payments, ({ ref }) => history.intents.get(ref)?.client)].flatMap(([client, all]) => {
    const spent = all.reduce((sum, { amount = 0 }) => sum + amount, 0);
    return spent > BUDGET ? [`${client} spent ${spent} of ${BUDGET}`] : [];
  });
}

/** A gateway with a full spool turns requests away before they are calls. */
export function unrecordedCalls({ calls, recorded }: History): string[] {
  return calls
    .filter(({ ending, trace }) => ending !== 'no_answer' && ending !== 'spool_full' && !recorded.has(trace))
    .map(
      ({ intent, ending, trace }) => `${intent.tool} ${intent.ref} ended ${ending}, and trace ${trace} has no record`,
    );
}

/** The bus must also tell the truth: what it called done was done, and what it called refused was not. */
export function falseAnswers(history: History): string[] {
  const done = new Set(history.arrivals.map(({ ref }) => ref));
  return [...Map.groupBy(history.calls, ({ intent }) => intent.ref)].flatMap(([ref, calls]) => {
    const endings = calls.map(({ ending }) => ending);
    const isWrite = calls[0]!.intent.tool !== 'balance';
    const isFalse = done.has(ref)
      ? isWrite && !endings.some((ending) => ['allow', 'unknown', 'no_answer'].includes(ending))
      : endings.includes('allow');
    return isFalse ? [`${ref} was ${done.has(ref) ? '' : 'not '}carried out, and ended ${endings.join(', ')}`] : [];
  });
}
