import { z } from 'zod';
import { Code, RpcError } from '#rpc';

const targetSchema = z.object({
  kind: z.enum(['client', 'user', 'capability'], 'Name a client, a user or a capability.'),
  name: z.string().regex(/^\P{Cc}{1,1024}$/u, 'A name has 1 to 1,024 characters, and no control character.'),
});

/** What a revocation takes away. A capability is named without a major, and goes with all of them. */
export type Target = z.output<typeof targetSchema>;

export function targetOf(request: { kind: string; name: string }): Target {
  const { data, error } = targetSchema.safeParse(request);
  if (error) throw new RpcError(Code.INVALID_ARGUMENT, error.issues.map(({ message }) => message).join(' '));
  return data;
}
