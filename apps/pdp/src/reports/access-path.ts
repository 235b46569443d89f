import type { MessageInitShape } from '@bufbuild/protobuf';
import { Decimal } from 'decimal.js';
import { type Budget, durationMs, keyOf, parseRate, usedByHandler } from '#documents';
import { compileExpression } from '#expressions';
import { canonicalJson } from '#json';
import { isWithdrawn } from '#policy';
import type { AccessPathSchema } from '#proto/pdp/v1/access';
import type { State } from '#snapshots';
import type { Way } from './ways.ts';

export type AccessPath = MessageInitShape<typeof AccessPathSchema>;

const DAY_MS = 86_400_000;
const WideDecimal = Decimal.clone({ precision: 250 });

/** A way in, with all that restricts it. */
export function accessPathOf(state: State, way: Way, nowMs: number): AccessPath {
  if (way.onward) return throughJourney(state, way, way.onward, nowMs);
  const { caller, capability, called, groups } = way;
  const { name: entitlement, limits, rate } = way.holdings.entitlement;
  const isUsed = usedByHandler(state.rulebook.catalog, called).includes(capability);
  const isFact = capability !== called && !isUsed;
  // Facts are read before a call is judged, so no rule or budget can be counted on to hold them back.
  const policies = isFact ? [] : state.rulebook.policiesOf(called);
  const budgets = policies.flatMap(({ name: policy, budgets }) =>
    budgets.map((budget) => ({ ...budget, policy, maxPerDay: maxPerDay(state, way, budget) })),
  );
  const { calls, perMs } = parseRate(rate ?? '');
  const callsPerDay = rate ? calls * windowsPerDay(perMs) : undefined;
  const worstCase = [
    rate ? `${callsPerDay} calls a day for each caller` : 'Any number of calls',
    ...budgets.map(({ name, max, per, window, maxPerDay }) =>
      maxPerDay ? `${name} up to ${maxPerDay} a day per ${per}` : `${name} up to ${max} in ${window} per ${per}`,
    ),
  ];
  return {
    client: caller.client,
    capability: capability.name,
    version: capability.version,
    domain: state.rulebook.catalog.domainOf(capability),
    risk: capability.risk,
    data: capability.data,
    entitlement,
    groups: groups && [...groups],
    requiresUser: groups !== undefined || caller.document?.requireUser,
    scopes: called.scopes,
    factOf: isFact ? called.name : '',
    ...(isUsed && { through: called.name, runsAs: caller.client }),
    limitsJson: JSON.stringify(limits),
    rate,
    rules: policies.flatMap(({ name: policy, rules }) =>
      rules.map(({ deny, approval, by }) => ({
        policy,
        effect: deny ? 'deny' : 'approval',
        when: deny ?? approval,
        by,
      })),
    ),
    budgets,
    callsPerDay,
    worstCase: `${worstCase.join('; ')}.`,
    suspended: suspensionOf(state, way, nowMs),
  };
}

/** Who may begin is the first way's to say, and what is then allowed the second's. */
function throughJourney(state: State, way: Way, onward: Way, nowMs: number): AccessPath {
  const first = accessPathOf(state, { ...way, capability: way.called, onward: undefined }, nowMs);
  const second = accessPathOf(state, onward, nowMs);
  const { client, entitlement, groups, requiresUser, scopes, capability: through } = first;
  const suspended = first.suspended || second.suspended;
  return {
    ...second,
    client,
    entitlement,
    groups,
    requiresUser,
    scopes,
    suspended,
    through,
    runsAs: second.client,
  } as AccessPath;
}

/** A window that slides can be filled again as soon as it has passed. */
function windowsPerDay(windowMs: number): number {
  return Math.ceil(DAY_MS / windowMs);
}

function maxPerDay({ rulebook }: State, { caller, called, holdings }: Way, { max, window }: Budget): string {
  const expression = compileExpression(max);
  if (['args', 'facts', 'user', 'now'].some((variable) => expression.reads(variable))) return '';
  const { limits } = holdings.entitlement;
  try {
    const value = expression.evaluate({
      limits,
      client: { name: caller.client },
      capability: rulebook.guardOf(called)?.variable,
    });
    return new WideDecimal(canonicalJson(value)).times(windowsPerDay(durationMs(window))).toString();
  } catch {
    // A maximum that is no number denies every call.
    return '0';
  }
}

function suspensionOf(state: State, { caller, capability, called }: Way, nowMs: number): string {
  const causes = [called, capability].flatMap((one) => [...usedByHandler(state.rulebook.catalog, one), one]);
  const withdrawn = causes.find((cause) => isWithdrawn(state, cause, nowMs));
  if (state.revoked.clients.has(caller.client)) return 'revoked';
  if (!withdrawn) return '';
  if (state.revoked.capabilities.has(withdrawn.name)) return 'revoked';
  return state.quarantined.has(keyOf(withdrawn)) ? 'quarantined' : 'retired';
}
