import { z } from 'zod';
import { grpc } from '../backends/grpc.ts';
import { handler } from '../backends/handler.ts';
import { mcp } from '../backends/mcp.ts';
import { orchestrator } from '../backends/orchestrator.ts';
import { rest } from '../backends/rest.ts';
import { soap } from '../backends/soap.ts';
import { sql } from '../backends/sql.ts';
import type { Capability } from './capability.ts';

/** Every type of backend. A new one is a file in `backends/`, named here. */
export const backendTypes = { mcp, rest, soap, sql, grpc, handler, orchestrator };

export type BackendTypeName = keyof typeof backendTypes;
type AnyBackendSchema = (typeof backendTypes)[BackendTypeName]['backend'];

export const backendSchema = z.discriminatedUnion(
  'type',
  Object.values(backendTypes).map((type) => type.backend) as [AnyBackendSchema, ...AnyBackendSchema[]],
);

export type Backend = z.output<typeof backendSchema>;
export type BackendOf<Type extends BackendTypeName> = Extract<Backend, { type: Type }>;
export type CallOf<Type extends BackendTypeName> = z.output<(typeof backendTypes)[Type]['call']>;

/** A capability's `call` as its backend's type reads it, with defaults filled in. Throws if it does not fit. */
export function callOf<Type extends BackendTypeName>(type: Type, capability: Capability): CallOf<Type> {
  return backendTypes[type].call.parse(capability.call) as CallOf<Type>;
}
