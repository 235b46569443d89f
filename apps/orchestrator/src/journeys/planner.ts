import { Injectable } from '@nestjs/common';
import type { Action } from '#documents';
import type { JsonObject } from '#json';
import { ServiceContext } from '#service';
import { Decider, evaluated, type Survey } from '../deciding/decider.ts';
import { advance, type Move, needsPerson, nextLookMs, sleep, waiting } from './progress.ts';
import type { Decision, Intent, Run } from './run.ts';

/** Either a move that needs no call, or the run's intent is to be attempted. */
export interface Plan {
  readonly move?: Move;
  readonly decision?: Decision;
}

/** Works out what a journey does in this turn, and notes it in the run's progress. It has no effect outside. */
@Injectable()
export class Planner {
  constructor(
    private readonly context: ServiceContext,
    private readonly decider: Decider,
  ) {}

  async plan(run: Run, nowMs: number): Promise<Plan> {
    const { intent } = run.progress;
    if (nowMs >= run.expiresAtMs) return over('ended', 'it expired');
    if (intent && needsPerson(intent.hold?.on)) return afterPerson(run, intent, nowMs);
    if (intent?.hold?.on === 'lost') return {};
    const move = sleep(run, nowMs);
    if (move) return { move };
    return this.#decide(run, nowMs).catch((error: unknown) => {
      this.context.log.warn({ err: error, run: run.id }, 'a journey cannot decide, and will try again');
      return { move: stalled(run, nowMs) };
    });
  }

  async #decide(run: Run, nowMs: number): Promise<Plan> {
    const { definition, progress, subject, event, contactedAtMs } = run;
    const { journey } = definition;
    const { intent, steps } = progress;
    const signals = Object.fromEntries(run.signals.map((signal) => [signal.type, signal.event]));
    const open = journey.actions.filter((action) => (intent ? action.name === intent.action : isOpen(run, action)));
    const survey = await this.decider.survey(definition, open, {
      given: { subject, event, signals, steps },
      contactedAtMs,
    });

    if (survey.barred) return over('ended', 'its client is revoked');
    if (evaluated(journey.until, survey.variables) === true) return over('completed', 'its goal is reached');
    if (!survey.degraded) progress.stalledAtMs = undefined;
    if (intent) return reconsider(run, intent, survey, nowMs);
    if (progress.chosen >= journey.guardrails.steps) return over('ended', 'it reached its step limit');
    return this.#choose(run, survey, nowMs);
  }

  async #choose(run: Run, survey: Survey, nowMs: number): Promise<Plan> {
    const { journey } = run.definition;
    const { context, variables } = survey;
    const { ranked, dropped } = await this.decider.rank(journey, survey);
    const tried = journey.actions
      .filter((action) => !isOpen(run, action))
      .map(({ name }) => ({ name, reason: 'tried' }));
    const removed: Decision['removed'] = [...tried, ...survey.removed];
    const decision = { context, ranked: ranked.map(({ name }) => name), dropped, removed };

    for (const { name, tools } of ranked) {
      const args = evaluated(journey.actions.find((action) => action.name === name)!.args, variables) as
        | JsonObject
        | undefined;
      if (!args) {
        removed.push({ name, reason: 'arguments' });
        continue;
      }
      const chosen = { number: ++run.progress.chosen, action: name, args, tools, afterSignal: run.signalCount };
      run.progress.intent = { ...chosen, profileVersion: context.profile.version };
      return { decision };
    }
    return { decision, move: later(run, survey, nowMs) ?? over('ended', 'no action is left').move };
  }
}

/** An action that was refused, or failed, is not asked for again. */
function isOpen({ progress }: Run, { name, times }: Action): boolean {
  const step = progress.steps[name]!;
  return step.times < times && ['', 'done', 'withdrawn'].includes(step.outcome);
}

/** What was chosen days ago must still be offered: the ceiling, the consent or the hour may have changed. */
function reconsider(run: Run, intent: Intent, survey: Survey, nowMs: number): Plan {
  const [offer] = survey.offered;
  if (!offer) return { move: later(run, survey, nowMs) ?? advance(run, { outcome: 'withdrawn' }, nowMs) };
  intent.tools = offer.tools;
  return {};
}

function afterPerson(run: Run, intent: Intent, nowMs: number): Plan {
  const { resumption } = run;
  const { on } = intent.hold!;
  if (!resumption) return { move: waiting(run, on) };
  const isDone = on === 'handoff' || resumption.done;
  return isDone ? { move: advance(run, { outcome: 'done', result: resumption.result }, nowMs) } : {};
}

/** A wait, if time alone may bring an offer. */
function later(run: Run, { removed, degraded }: Survey, nowMs: number): Move | undefined {
  if (degraded) return stalled(run, nowMs);
  const [soonest] = removed.filter(({ untilMs }) => untilMs).sort((a, b) => a.untilMs! - b.untilMs!);
  return soonest && waiting(run, soonest.reason, soonest.untilMs);
}

function stalled(run: Run, nowMs: number): Move {
  return waiting(run, 'outage', nextLookMs((run.progress.stalledAtMs ??= nowMs), nowMs));
}

function over(status: 'completed' | 'ended', reason: string): { move: Move } {
  return { move: { next: { status, reason } } };
}
