import { type Backend, type Capability, type Catalog, type Client, type Policy, usedByHandler } from '#documents';
import { compileExpression } from '#expressions';
import { Holdings } from './ceilings.ts';
import { ClientIndex } from './clients.ts';
import { Guard, hides } from './guard.ts';
import type { Identity } from './identity.ts';
import { unmetDemands } from './tiers.ts';

/** What follows from one catalog that has passed the gates. Each part is worked out when it is first needed. */
export class Rulebook {
  readonly #holdings = new Map<string, Holdings>();
  readonly #guards = new Map<Capability, Guard>();
  readonly #matched = new WeakMap<Identity, Client | undefined>();
  #clients?: ClientIndex;
  #policies?: Map<string, Policy[]>;
  #hidesByUser?: boolean;

  constructor(readonly catalog: Catalog) {}

  clientOf(identity: Identity): Client | undefined {
    this.#clients ??= new ClientIndex(this.catalog.all('Client').values());
    if (!this.#matched.has(identity)) this.#matched.set(identity, this.#clients.match(identity));
    return this.#matched.get(identity);
  }

  holdingsOf(name: string): Holdings | undefined {
    let holdings = this.#holdings.get(name);
    if (holdings) return holdings;
    const entitlement = this.catalog.get('Entitlement', name);
    if (entitlement) this.#holdings.set(name, (holdings = new Holdings(this.catalog, entitlement)));
    return holdings;
  }

  /** In order of name, so that the order of files never decides which rule speaks first. */
  policiesOf(capability: Capability): readonly Policy[] {
    this.#policies ??= this.#indexPolicies();
    return this.#policies.get(capability.name) ?? [];
  }

  guardOf(capability: Capability): Guard | undefined {
    let guard = this.#guards.get(capability);
    if (guard) return guard;
    const backend = this.catalog.backendOf(capability);
    if (backend) this.#guards.set(capability, (guard = this.createGuard(capability, backend)));
    return guard;
  }

  /** Whether two users with the same entitlements and scopes can have different views. */
  get hidesByUser(): boolean {
    return (this.#hidesByUser ??= [...this.catalog.all('Policy').values()].some(({ rules }) =>
      rules.some(({ deny }) => deny?.includes('user') && hides(compileExpression(deny))),
    ));
  }

  protected createGuard(capability: Capability, backend: Backend): Guard {
    const policies = this.policiesOf(capability);
    const uses = usedByHandler(this.catalog, capability);
    return new Guard(capability, backend, policies, unmetDemands(capability, backend, policies), uses);
  }

  #indexPolicies(): Map<string, Policy[]> {
    const index = new Map<string, Policy[]>();
    for (const policy of [...this.catalog.all('Policy').values()].sort((a, b) => (a.name < b.name ? -1 : 1))) {
      for (const { name } of policy.capabilities.flatMap((pattern) => this.catalog.matching(pattern))) {
        const policies = index.get(name);
        if (!policies) index.set(name, [policy]);
        else if (policies.at(-1) !== policy) policies.push(policy);
      }
    }
    return index;
  }
}

/** The same catalog under one policy alone, so that no other team's policy can make its tests pass or fail. */
export class TrialRulebook extends Rulebook {
  constructor(
    private readonly whole: Rulebook,
    private readonly policy: Policy,
  ) {
    super(whole.catalog);
  }

  override holdingsOf(name: string): Holdings | undefined {
    return this.whole.holdingsOf(name);
  }

  protected override createGuard(capability: Capability, backend: Backend): Guard {
    return new Guard(capability, backend, [this.policy], []);
  }
}
