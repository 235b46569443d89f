import type { Capability, Catalog } from '#documents';
import type { Link } from './link.ts';
import { Target } from './target.ts';

/** One revision of the domain's catalog. A capability costs nothing until it is first called. */
export class Revision {
  readonly #targets = new Map<Capability, Target>();

  constructor(
    readonly number: number,
    readonly catalog: Catalog,
    /** By the name of their Backend. */
    readonly links: ReadonlyMap<string, Link>,
  ) {}

  /** By `name@major`, or by name for the lowest major. */
  target(reference: string): Target | undefined {
    const capability = this.catalog.capability(reference);
    if (!capability) return undefined;
    let target = this.#targets.get(capability);
    const link = target ? undefined : this.links.get(capability.backend);
    if (link) this.#targets.set(capability, (target = new Target(capability, link)));
    return target;
  }

  judged(key: string, digest: string): Target | undefined {
    const target = this.target(key);
    return target && this.catalog.digestOf(target.capability) === digest ? target : undefined;
  }
}
