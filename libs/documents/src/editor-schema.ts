import { z } from 'zod';
import { backendTypes } from './kinds/backend.ts';
import { kinds } from './kinds/index.ts';

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** One JSON Schema for a document of any kind, as people write it, from which editors complete and check. */
export function editorSchema(): JsonSchema {
  const schemas = new Map(Object.entries(kinds).map(([kind, schema]) => [kind, asWritten(schema)]));
  const capability = schemas.get('Capability')!.properties!;
  const calls = Object.values(backendTypes).map(({ call }) => asWritten(call));
  capability.call = { description: (capability.call as JsonSchema).description, anyOf: calls };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'mcpbus document',
    type: 'object',
    required: ['kind'],
    properties: { kind: { enum: [...schemas.keys()] } },
    allOf: [...schemas].map(([kind, schema]) =>
      Object.fromEntries([
        ['if', { properties: { kind: { const: kind } }, required: ['kind'] }],
        ['then', schema],
      ]),
    ),
  };
}

function asWritten(schema: z.ZodType): JsonSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
    override: allowShorthand,
  });
  return rest;
}

/** Zod describes only what a shorthand is turned into: a list for its only item, or a map for its name. */
function allowShorthand({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodTypes; jsonSchema: JsonSchema }): void {
  const { def } = zodSchema._zod;
  if (def.type !== 'pipe' || def.in._zod.def.type !== 'transform') return;
  if (jsonSchema.type === 'array' || jsonSchema.type === 'object')
    Object.assign(jsonSchema, { type: [jsonSchema.type, 'string'] });
}
