import type { ApprovalRule } from '#records';
import { holds, type Operator } from '#rpc';
import type { Request, Status, Vote } from './request.ts';

export interface Ballot {
  readonly status: Status;
  readonly domain: string;
  readonly request: Request;
  readonly votes: readonly Vote[];
}

/** The positions of the rules that an operator may answer for. */
export function rulesFor({ groups }: Operator, rules: readonly ApprovalRule[]): number[] {
  return rules.flatMap(({ by }, index) => (by.length === 0 || by.some((group) => groups.includes(group)) ? index : []));
}

export function isSatisfied(rules: readonly ApprovalRule[], votes: readonly Vote[]): boolean {
  return rules.every(
    ({ count }, index) => votes.filter((vote) => vote.rules.includes(index)).length >= Math.max(count, 1),
  );
}

/** Why this operator cannot cast this vote, if they cannot. */
export function obstacleTo(
  operator: Operator,
  approves: boolean,
  { status, domain, request, votes }: Ballot,
): string | undefined {
  if (status !== 'pending' && (approves || status !== 'approved')) return `This request is ${status}, not pending.`;
  if (!holds(operator, 'approver', domain))
    return `${operator.name} does not hold the approver role in the domain ${domain}.`;
  if (approves && [request.user, request.client, request.startedBy].some((name) => isSamePerson(name, operator.name))) {
    return `${operator.name} asked for this call, so someone else must approve it.`;
  }
  if (rulesFor(operator, request.rules).length === 0) {
    const groups = [...new Set(request.rules.flatMap(({ by }) => by))];
    return `${operator.name} is not in a group that may decide this: ${groups.join(', ')}.`;
  }
  if (approves && votes.some((vote) => isSamePerson(vote.operator, operator.name))) {
    return `${operator.name} has already approved this. It waits for someone else.`;
  }
  return undefined;
}

/** Whoever can approve a request can also reject it, and can until it is used. */
export function mayDecide(operator: Operator, ballot: Ballot): boolean {
  return obstacleTo(operator, false, ballot) === undefined;
}

/** Identity providers do not always spell an address in the same case. */
function isSamePerson(name: string | null | undefined, operator: string): boolean {
  return name?.toLowerCase() === operator.toLowerCase();
}
