import { handler } from './backends/handler.ts';
import type { Catalog } from './catalog.ts';
import type { Capability } from './kinds/capability.ts';

/** What a capability of a `handler` backend lists under `uses`. Its code calls these with no decision of their own. */
export function usesOf(catalog: Catalog, capability: Capability): string[] {
  return (
    (catalog.backendOf(capability)?.type === 'handler' && handler.call.safeParse(capability.call).data?.uses) || []
  );
}

export function usedByHandler(catalog: Catalog, capability: Capability): Capability[] {
  return usesOf(catalog, capability).flatMap((reference) => catalog.capability(reference) ?? []);
}
