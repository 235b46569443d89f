import { isPattern, isWrite, keyOf, matchesPattern, type Capability, type Catalog, type Entitlement } from '#documents';
import { digestOf } from '#json';

/** What one entitlement holds. Patterns are kept as they are, since thousands may each match thousands. */
export class Holdings {
  readonly named = new Set<Capability>();
  readonly #names = new Set<string>();
  readonly #patterns: string[];
  #domains?: Set<string | undefined>;

  constructor(
    private readonly catalog: Catalog,
    readonly entitlement: Entitlement,
  ) {
    this.#patterns = entitlement.capabilities.filter(isPattern);
    for (const reference of entitlement.capabilities) {
      const capability = catalog.capability(reference);
      if (capability) this.named.add(capability);
      this.#names.add(reference.split('@')[0]!);
    }
  }

  has(capability: Capability): boolean {
    if (this.#names.has(capability.name)) return this.named.has(capability);
    return (
      this.#patterns.some((pattern) => matchesPattern(pattern, capability.name)) &&
      fitsPatterns(this.catalog, capability)
    );
  }

  all(): Capability[] {
    const matched = this.#patterns.flatMap((pattern) => matchedBy(this.catalog, pattern));
    return [...new Set([...this.named, ...matched.filter(({ name }) => !this.#names.has(name))])];
  }

  isConfinedTo(domain: string | undefined): boolean {
    this.#domains ??= new Set(this.all().map((capability) => this.catalog.domainOf(capability)));
    return this.#domains.size === (this.#domains.has(domain) ? 1 : 0);
  }
}

/** What a pattern in an entitlement stands for. */
export function matchedBy(catalog: Catalog, pattern: string): Capability[] {
  return catalog.matching(pattern).filter((capability) => fitsPatterns(catalog, capability));
}

/** Nobody reviews what a pattern will match tomorrow, so it reaches only reads of public or internal data. */
function fitsPatterns(catalog: Catalog, capability: Capability): boolean {
  const isHarmless = !isWrite(capability) && (capability.data === 'public' || capability.data === 'internal');
  return isHarmless && catalog.majors(capability.name)[0] === capability;
}

/** For each client, a digest that changes whenever its ceiling does. */
export function ceilingDigests(catalog: Catalog): Map<string, string> {
  const ofReference = once((reference) => {
    const capabilities = isPattern(reference) ? matchedBy(catalog, reference) : [catalog.capability(reference)];
    const keys = capabilities.map((capability) => capability && keyOf(capability));
    return keys.length > 1 ? digestOf(keys.join()) : keys.join();
  });
  const ofEntitlement = once((name) => {
    const { capabilities = [], limits, rate } = catalog.get('Entitlement', name) ?? {};
    return digestOf([capabilities.map(ofReference), limits, rate]);
  });
  return new Map(
    [...catalog.all('Client')].map(([client, { entitlements }]) => [
      client,
      digestOf(entitlements.map(({ name, groups }) => [ofEntitlement(name), groups])),
    ]),
  );
}

function once(compute: (key: string) => string): (key: string) => string {
  const known = new Map<string, string>();
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key)!;
}
