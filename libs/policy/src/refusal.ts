/** What decided a refusal, for the record. It holds no value of an argument or a fact. */
export type Reason = {
  step: 'schema' | 'tier' | 'rule' | 'fact' | 'budget' | 'idempotency';
  policy?: string;
  /** The rule, fact or budget. */
  name?: string;
  expression?: string;
  /** Why it could not be evaluated, or what else was wrong. */
  error?: string;
};

export interface Refusal {
  outcome: 'invalid' | 'deny' | 'unavailable';
  /** For the model: what happened, and what to do next. */
  message: string;
  reason: Reason;
}

const DO_NOT_RETRY = 'Do not repeat the call or look for a way around this; tell the user.';

export function denial(reason: Reason, why = 'Policy does not allow this call.'): Refusal {
  return { outcome: 'deny', message: `${why} ${DO_NOT_RETRY}`, reason };
}

/** What cannot be evaluated denies. The model is not told why, since that could tell it about a fact. */
export function failure(reason: Reason, error: string): Refusal {
  return denial({ ...reason, error }, 'Policy could not be applied to this call, so it is refused.');
}

export function invalid(reason: Reason, problem: string): Refusal {
  return { outcome: 'invalid', message: `Invalid arguments: ${problem}. Correct them and call again.`, reason };
}

/** For a fact that is withdrawn, or that its backend did not give. */
export function factUnavailable(policy: string, name: string, error: string): Refusal {
  const message = 'Information needed to judge this call could not be read, so nothing was done. Try again later.';
  return { outcome: 'unavailable', message, reason: { step: 'fact', policy, name, error } };
}
