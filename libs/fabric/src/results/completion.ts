import type { Capability } from '#documents';
import type { JsonObject } from '#json';
import type { Finished } from './finisher.ts';

const MAX_VALUES = 100;

/** Completes an argument from the `enum` in the input schema, for backends that cannot be asked. */
export function completeFromSchema({ input }: Capability, { argument }: JsonObject): Finished {
  const { name = '', value = '' } = (argument ?? {}) as { name?: string; value?: string };
  const choices = (input.properties as Record<string, { enum?: unknown[] }> | undefined)?.[name]?.enum ?? [];
  const values = choices.map(String).filter((choice) => choice.toLowerCase().startsWith(value.toLowerCase()));
  const completion = { values: values.slice(0, MAX_VALUES), total: values.length, hasMore: values.length > MAX_VALUES };
  return { kind: 'mcp', result: { completion } };
}
