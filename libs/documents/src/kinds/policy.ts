import { z } from 'zod';
import { duration, expression, jsonObject, listOf, name, template, text } from '../fields.ts';

const fact = z.strictObject({
  capability: text.describe('An R0 or R1 capability, as `name` or `name@major`.'),
  args: z.record(z.string(), template).default({}).describe('Its arguments: a tree whose leaves are CEL.'),
});

const rule = z
  .strictObject({
    name: name.optional().describe('What records call the rule. Default: its position.'),
    deny: expression.optional().describe('Refuses the call when true.'),
    approval: expression.optional().describe('Makes the call wait for a person when true.'),
    message: text.optional().describe('Literal text that tells the model why.'),
    by: listOf(text).optional().describe('Groups whose members may approve. Default: any approver of the domain.'),
    approvers: z.int().min(1).max(10).optional().describe('How many different people must approve. Default: 1.'),
    expires: duration.optional().describe('How long the request, and then the approval, stays good. Default: 24h.'),
  })
  .refine(({ deny, approval }) => (deny === undefined) !== (approval === undefined), {
    error: 'needs exactly one of "deny" and "approval"',
  })
  .refine(({ deny, by, approvers, expires }) => deny === undefined || (by ?? approvers ?? expires) === undefined, {
    error: '"by", "approvers" and "expires" go with "approval", not with "deny"',
  });

const budget = z.strictObject({
  name: name.describe('Names the total. Every capability of the policy adds to it.'),
  amount: expression.default('1').describe('What one call spends, as CEL. A missing or negative amount denies.'),
  max: expression.describe('The most that can be spent within the window: a number, or CEL such as `limits.daily`.'),
  per: expression.default('client').describe('Whose total it is: `client`, `user`, or CEL that gives a key.'),
  window: duration.describe('The length of the sliding window.'),
  message: text.optional().describe('Literal text that tells the model why it was refused.'),
});

const user = z.preprocess(
  (value) => (typeof value === 'string' ? { name: value } : value),
  z.strictObject({
    name: text.default('someone').describe('The user’s name.'),
    groups: listOf(text).default([]).describe('The user’s groups.'),
  }),
);

const test = z.strictObject({
  name: text.optional().describe('What the test shows.'),
  client: text.describe('The Client that calls.'),
  user: user.nullish().describe('The user it acts for: a name, or `{ name, groups }`. Default: none.'),
  groups: listOf(text).optional().describe('Groups that the user is in, beside any under `user`.'),
  capability: text.optional().describe('What it calls. Default: the first of the policy’s that the arguments fit.'),
  args: jsonObject.default({}).describe('The arguments.'),
  facts: jsonObject.default({}).describe('What each fact would read.'),
  now: z.iso
    .datetime({ offset: true, error: 'must be a time with its zone, such as 2027-01-04T09:30:00Z' })
    .optional()
    .describe('The time of the call. Default: noon UTC on Wednesday 1 January 2025.'),
  expect: z
    .enum(['allow', 'deny', 'approval_required', 'invalid', 'hidden'])
    .describe('The outcome. `hidden` means outside the caller’s view, which `deny` accepts too.'),
});

export const policySchema = z.strictObject({
  kind: z.literal('Policy').describe('Rules that restrict calls. No policy can raise a ceiling.'),
  name: name.describe('What records call it.'),
  description: text.optional().describe('What it guards against, for people.'),
  owner: text.optional().describe('Who answers for it.'),
  capabilities: listOf(
    z.string().regex(/^[\w.*-]+$/, 'must be a name or a pattern such as crm.*; a policy applies to every major'),
  ).describe('Names or patterns. It applies to every major.'),
  facts: z
    .record(z.string().regex(/^[A-Za-z_]\w*$/, 'must hold only letters, digits and "_"'), fact)
    .default({})
    .describe('What to read from a system of record before judging, as `facts.<name>`.'),
  rules: z.array(rule).default([]).describe('CEL over args, facts, limits, client, user, capability and now.'),
  budgets: z.array(budget).default([]).describe('Totals that calls may not exceed.'),
  tests: z.array(test).default([]).describe('Calls and their expected outcomes. Each rule must fire in one.'),
});

export type Policy = z.output<typeof policySchema>;
export type Rule = Policy['rules'][number];
export type Budget = Policy['budgets'][number];
export type PolicyTest = Policy['tests'][number];
