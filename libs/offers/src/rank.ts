import type { Action } from '#documents';
import { compileExpression, ExpressionError, type Variables } from '#expressions';
import type { Offer } from './offer.ts';

export interface Ranking {
  readonly ranked: Offer[];
  /** What the ranker proposed that was not offered, cut short for the record. */
  readonly dropped: string[];
}

const MOST_DROPPED = 20;
const LONGEST_NAME = 128;

/** A ranker's answer is only a list of names: it picks from the offers, and brings nothing of its own. */
export function confine(proposed: readonly string[], offered: readonly Offer[]): Ranking {
  const offers = new Map(offered.map((offer) => [offer.name, offer]));
  const names = [...new Set(proposed)];
  const strays = names.filter((name) => !offers.has(name));
  return {
    ranked: names.flatMap((name) => offers.get(name) ?? []),
    dropped: strays.slice(0, MOST_DROPPED).map((name) => name.slice(0, LONGEST_NAME).toWellFormed()),
  };
}

/** The built-in ranker. A score that cannot be worked out, as with an empty profile, is 0. */
export function byScore(actions: readonly Pick<Action, 'name' | 'score'>[], variables: Variables): string[] {
  return actions
    .map(({ name, score }) => ({ name, value: scoreOf(score, variables) }))
    .sort((a, b) => b.value - a.value)
    .map(({ name }) => name);
}

function scoreOf(source: string, variables: Variables): number {
  try {
    return Number(JSON.stringify(compileExpression(source).evaluate(variables))) || 0;
  } catch (error) {
    if (error instanceof ExpressionError) return 0;
    throw error;
  }
}
