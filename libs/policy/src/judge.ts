import { durationMs } from '#documents';
import { compileExpression, ExpressionError } from '#expressions';
import { canonicalJson, type JsonObject } from '#json';
import { validateInput } from '#schemas';
import { chargesOf, type Charge } from './budgets.ts';
import type { Grant } from './grant.ts';
import type { CompiledRule } from './guard.ts';
import { denial, failure, invalid, type Reason, type Refusal } from './refusal.ts';
import { attempt, evaluateRule, type Facts } from './rules.ts';

const APPROVAL_LIFETIME = '24h';

/** One rule's demand for approval. A call must meet every one. */
export interface ApprovalDemand {
  policy: string;
  /** The rule's name, or its place. */
  name: string;
  expression: string;
  message?: string;
  /** Groups; none means any approver of the domain. */
  by: string[];
  approvers: number;
  expiresMs: number;
}

/** No rule refuses the call. What remains takes the ledger: approvals, the budgets' totals and the key. */
export interface Clearance {
  outcome: 'allow' | 'approval_required';
  approvals: ApprovalDemand[];
  charges: Charge[];
  /** The capability's own key for this call, as canonical JSON. */
  idempotency?: { key: string; windowMs: number };
}

/** All that can refuse a call before its facts are read: the schema, the risk tier and rules on arguments. */
export function screen(grant: Grant, args: JsonObject): Refusal | undefined {
  const problem = validateInput(grant.capability.input, args);
  if (problem) return invalid({ step: 'schema' }, problem);
  return refusalByTier(grant) ?? refusalByRules(grant.guard.onArguments, grant, args);
}

/** The rest, for a call that `screen` let through, given the facts that `factsNeeded` asked for. */
export function judge(grant: Grant, args: JsonObject, facts: Facts): Clearance | Refusal {
  const refusal = refusalByRules(grant.guard.onFacts, grant, args, facts);
  if (refusal) return refusal;
  const approvals = approvalsOf(grant, args, facts);
  if ('outcome' in approvals) return approvals;
  const charges = chargesOf(grant, args, facts);
  if ('outcome' in charges) return charges;
  const idempotency = idempotencyOf(grant, args);
  if (idempotency && 'outcome' in idempotency) return idempotency;
  return { outcome: approvals.length > 0 ? 'approval_required' : 'allow', approvals, charges, idempotency };
}

function refusalByTier({ capability, caller, guard }: Grant): Refusal | undefined {
  const [unmet] = guard.unmetDemands;
  if (unmet) return failure({ step: 'tier' }, `${capability.name} ${unmet}`);
  if (capability.risk !== 'R4' || caller.senderConstrained) return undefined;
  const why = 'This call needs a token that is bound to its sender, by DPoP or a client certificate.';
  return denial({ step: 'tier', error: 'R4 needs a sender-constrained token' }, why);
}

function refusalByRules(rules: CompiledRule[], grant: Grant, args: JsonObject, facts?: Facts): Refusal | undefined {
  for (const rule of rules) {
    const fired = evaluateRule(rule, grant, args, facts);
    if (fired instanceof ExpressionError) return failure(reasonOf(rule), fired.message);
    if (fired) return denial(reasonOf(rule), rule.rule.message);
  }
  return undefined;
}

function approvalsOf(grant: Grant, args: JsonObject, facts: Facts): ApprovalDemand[] | Refusal {
  const demands: ApprovalDemand[] = [];
  for (const rule of grant.guard.approvals) {
    const fired = evaluateRule(rule, grant, args, facts);
    if (fired instanceof ExpressionError) return failure(reasonOf(rule), fired.message);
    if (fired) demands.push(demandOf(rule));
  }
  return demands;
}

function demandOf({ policy, name, rule, condition }: CompiledRule): ApprovalDemand {
  const { message, by = [], approvers = 1, expires = APPROVAL_LIFETIME } = rule;
  const expression = condition.source;
  return { policy: policy.name, name, expression, message, by, approvers, expiresMs: durationMs(expires) };
}

function idempotencyOf({ capability: { idempotency } }: Grant, args: JsonObject): Clearance['idempotency'] | Refusal {
  if (!idempotency) return undefined;
  const key = attempt(() => compileExpression(idempotency.key).evaluate({ args }));
  if (key === null || key instanceof ExpressionError) {
    const reason: Reason = { step: 'idempotency', expression: idempotency.key, error: key?.message };
    return invalid(reason, `they must give ${idempotency.key}, which identifies this call`);
  }
  return { key: canonicalJson(key), windowMs: durationMs(idempotency.window) };
}

function reasonOf({ policy, name, condition }: CompiledRule): Reason {
  return { step: 'rule', policy: policy.name, name, expression: condition.source };
}
