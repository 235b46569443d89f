import type { z } from 'zod';
import { agentSchema } from './agent.ts';
import { backendSchema } from './backend.ts';
import { capabilitySchema, keyOf } from './capability.ts';
import { clientSchema } from './client.ts';
import { entitlementSchema } from './entitlement.ts';
import { journeySchema } from './journey.ts';
import { policySchema } from './policy.ts';

/** Every kind of document. A new one is a file in this folder, named here. */
export const kinds = {
  Backend: backendSchema,
  Capability: capabilitySchema,
  Entitlement: entitlementSchema,
  Client: clientSchema,
  Policy: policySchema,
  Journey: journeySchema,
  Agent: agentSchema,
};

export type Kind = keyof typeof kinds;
export type DocumentOf<K extends Kind> = z.output<(typeof kinds)[K]>;
export type Document = DocumentOf<Kind>;

/** The name that is unique among documents of one kind: `name@major` for a Capability. */
export function nameOf(document: Document): string {
  return document.kind === 'Capability' ? keyOf(document) : document.name;
}

/** Names one document in a catalog: `Capability erp.order.find@1`. */
export function idOf(document: Document): string {
  return `${document.kind} ${nameOf(document)}`;
}
