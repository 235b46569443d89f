import type { Capability, Catalog } from '#documents';
import { domainsOf, type Operator, type Role } from '#rpc';

/** What one operator may be told of: the domains in which they hold any of some roles. */
export class Remit {
  readonly #domains: 'all' | string[];

  constructor(operator: Operator, ...roles: Role[]) {
    this.#domains = domainsOf(operator, ...roles);
  }

  /** What belongs to no domain is only for those who answer for all. */
  covers(domain?: string): boolean {
    return this.#domains === 'all' || (domain !== undefined && this.#domains.includes(domain));
  }

  coversCapability(catalog: Catalog, capability: Capability): boolean {
    return this.covers(catalog.domainOf(capability));
  }
}
