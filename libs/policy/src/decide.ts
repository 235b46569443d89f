import type { JsonObject } from '#json';
import { exceedsAlone, overBudget } from './budgets.ts';
import { callerNamed, type Claims } from './caller.ts';
import { factsNeeded } from './facts.ts';
import { missingScopes } from './grant.ts';
import { judge, screen, type Clearance } from './judge.ts';
import { factUnavailable, type Refusal } from './refusal.ts';
import type { Facts } from './rules.ts';
import type { Snapshot } from './snapshot.ts';
import { grantAmong } from './view.ts';

/** A call with its facts already read: a policy's test, or a record. */
export interface Question extends Claims {
  client: string;
  /** `name@major`, or a name, which means the major that the client holds. */
  capability: string;
  args: JsonObject;
  facts: Facts;
  nowMs: number;
}

export type Answer = Clearance | Refusal | { outcome: 'forbidden' | 'not_found' | 'insufficient_scope' };

/**
 * Every step of a decision, in the order in which the PDP takes them. It knows no earlier call: no rate is reached,
 * nothing is approved and no budget is spent.
 */
export function decide(snapshot: Snapshot, question: Question): Answer {
  const { args, facts, nowMs } = question;
  const caller = callerNamed(snapshot, question.client, question);
  if (caller.standing !== 'known') return { outcome: 'forbidden' };

  const grant = grantAmong(snapshot, caller, snapshot.rulebook.catalog.meanings(question.capability), { nowMs });
  if (!grant) return { outcome: 'not_found' };
  if (missingScopes(grant).length > 0) return { outcome: 'insufficient_scope' };

  const needed = screen(grant, args) ?? factsNeeded(snapshot, grant, args);
  if ('outcome' in needed) return needed;
  const unread = needed.find(({ id }) => facts[id] === undefined);
  if (unread) return factUnavailable(unread.policy, unread.name, 'its value was not given');

  const verdict = judge(grant, args, facts);
  const excess = verdict.outcome === 'allow' && verdict.charges.find(exceedsAlone);
  return excess ? overBudget(excess) : verdict;
}
