import { z } from 'zod';
import { fields } from '#documents';
import type { Identity } from '#policy';
import { type Operator, type Role, ROLES } from '#rpc';
import { section } from '#service';

const { listOf, text } = fields;
const PLACEHOLDER = '{domain}';
/** These roles are a second pair of eyes, which a machine is not. */
const PEOPLE_ONLY: readonly Role[] = ['reviewer', 'approver'];

const grantSchema = z
  .strictObject({
    group: text.optional().describe('People in this group. `{domain}` in it matches a domain, and grants only there.'),
    user: text.optional().describe('One person.'),
    workload: text.optional().describe('The subject of a machine’s token, such as a CI job’s.'),
    roles: listOf(z.enum(ROLES)).describe('The roles that are granted.'),
    domains: listOf(z.union([fields.domain, z.literal('*')]))
      .optional()
      .describe('Where they are held; `*` is every domain. Required unless `group` holds `{domain}`.'),
  })
  .refine(
    ({ group, user, workload }) => [group, user, workload].filter(Boolean).length === 1,
    'Give one of `group`, `user` and `workload`.',
  )
  .refine(
    ({ group, domains }) => Boolean(group?.includes(PLACEHOLDER)) !== Boolean(domains),
    'Give `domains` (`"*"` for all), or put `{domain}` in `group`, but not both.',
  )
  .refine(
    ({ workload, roles }) => !workload || !roles.some((role) => PEOPLE_ONLY.includes(role)),
    'Only a person can be a reviewer or an approver.',
  );

type Grant = z.output<typeof grantSchema>;

export const operatorSettings = section(
  'operators',
  z
    .strictObject({
      roles: z.array(grantSchema).default([]).describe('Who holds which roles on `/api`, and in which domains.'),
      session: fields.duration.default('1h').describe('How long a sign-in from a browser lasts.'),
    })
    .prefault({}),
);

export function operatorOf({ user, subject }: Pick<Identity, 'user' | 'subject'>, grants: readonly Grant[]): Operator {
  const roles: Partial<Record<Role, string[]>> = {};
  for (const grant of grants) {
    const domains = user ? domainsOfPerson(grant, user) : grant.workload === subject ? grant.domains : [];
    if (!domains?.length) continue;
    for (const role of grant.roles) roles[role] = [...new Set([...(roles[role] ?? []), ...domains])];
  }
  return { name: user?.name ?? subject, groups: user?.groups ?? [], roles };
}

function domainsOfPerson(grant: Grant, { name, groups }: NonNullable<Identity['user']>): string[] {
  if (grant.domains) return grant.user === name || groups.some((group) => group === grant.group) ? grant.domains : [];
  const [before = '', after = ''] = grant.group!.split(PLACEHOLDER);
  return groups
    .filter((group) => group.startsWith(before) && group.endsWith(after))
    .map((group) => group.slice(before.length, group.length - after.length))
    .filter((domain) => fields.domain.safeParse(domain).success);
}
