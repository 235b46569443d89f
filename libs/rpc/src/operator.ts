import { Code, RpcError } from './errors.ts';

export const ROLES = ['author', 'reviewer', 'approver', 'auditor', 'operator'] as const;
export type Role = (typeof ROLES)[number];

/** A person, or a CI job, that the gateway signed in to `/api`. */
export interface Operator {
  readonly name: string;
  readonly groups: readonly string[];
  /** The domains in which each role is held; `*` is every domain. */
  readonly roles: Partial<Record<Role, readonly string[]>>;
}

/** Whether the operator holds the role in that domain. Only a role over every domain answers for `*`. */
export function holds(operator: Operator, role: Role, domain: string): boolean {
  return operator.roles[role]?.some((held) => held === '*' || held === domain) ?? false;
}

export function requireRole(operator: Operator, role: Role, domain: string): void {
  if (holds(operator, role, domain)) return;
  const where = domain === '*' ? 'every domain' : `the domain ${domain}`;
  throw new RpcError(Code.PERMISSION_DENIED, `${operator.name} does not hold the ${role} role in ${where}.`);
}

/** The domains in which the operator holds any of these roles, for filtering a list. */
export function domainsOf(operator: Operator, ...roles: Role[]): 'all' | string[] {
  const domains = roles.flatMap((role) => operator.roles[role] ?? []);
  return domains.includes('*') ? 'all' : [...new Set(domains)];
}
