import type { z } from 'zod';
import type { Leaf } from '../fields.ts';
import type { Capability } from '../kinds/capability.ts';

/** What the documents of one type of backend look like, and what the gates must know about its calls. */
export interface BackendType<BackendSchema extends z.ZodType, CallSchema extends z.ZodType> {
  backend: BackendSchema;
  call: CallSchema;
  /** The CEL expressions of a call, with paths below `call`. Each sees `args`. */
  leaves?(call: z.output<CallSchema>): Leaf[];
  /** The arguments that a call names outside CEL, each of which the input schema must declare. */
  parameters?(call: z.output<CallSchema>): string[];
  /** What shows that a call changes something, if anything does: "its method is DELETE". */
  signOfWrite?(call: z.output<CallSchema>): string | undefined;
  /** Whatever else keeps this call from serving this capability, each as a sentence. */
  problems?(call: z.output<CallSchema>, capability: Capability, backend: z.output<BackendSchema>): string[];
}

export function backendType<BackendSchema extends z.ZodType, CallSchema extends z.ZodType>(
  type: BackendType<BackendSchema, CallSchema>,
): BackendType<BackendSchema, CallSchema> {
  return type;
}
