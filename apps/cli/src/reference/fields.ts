import { z } from 'zod';
import { code, table } from './markdown.ts';

type Schema = z.core.JSONSchema.JSONSchema;

/** A row for each field of a schema, with nested ones named by their path. */
export function fieldTable(schema: z.ZodType, { at = '', except = [] as string[] } = {}): string {
  const json = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  const rows = (at ? rowsOf(json, at, false) : nestedRows(json, '')).filter(([name]) =>
    except.every((left) => name !== code(left) && !name!.startsWith(`\`${left}.`)),
  );
  return table(['Field', 'Type', 'Default', 'Meaning'], [...new Map(rows.map((row) => [row.join(), row])).values()]);
}

function rowsOf(schema: Schema, path: string, required: boolean): string[][] {
  const given = typeof schema.default === 'string' ? schema.default : JSON.stringify(schema.default ?? {});
  const byDefault = ['', '{}', '[]'].includes(given) ? '' : code(given);
  const row = [code(path), typeOf(schema), required ? 'required' : byDefault, schema.description ?? ''];
  const nested = nestedRows(schema, path);
  return nested.length > 0 && !schema.description ? nested : [row, ...nested];
}

function nestedRows(schema: Schema, path: string): string[][] {
  const { properties = {}, required = [], items, additionalProperties } = schema;
  const within = (name: string) => (path ? `${path}.${name}` : name);
  return [
    ...Object.entries(properties).flatMap(([name, field]) =>
      rowsOf(field as Schema, within(name), required.includes(name)),
    ),
    ...alternativesOf(schema).flatMap((one) => nestedRows(one, path)),
    ...(isSchema(items) ? nestedRows(items, `${path}[]`) : []),
    ...(isSchema(additionalProperties) ? nestedRows(additionalProperties, within('<name>')) : []),
  ];
}

function typeOf(schema: Schema): string {
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => code(String(value))).join(', ');
  if (alternativesOf(schema).length > 0) return [...new Set(alternativesOf(schema).map(typeOf))].join(' or ');
  if (schema.type === 'array') return isSchema(schema.items) ? `list of ${typeOf(schema.items)}` : 'list';
  return schema.type === 'object' ? 'map' : [schema.type ?? 'any'].flat().join(' or ');
}

const alternativesOf = ({ anyOf, oneOf }: Schema) => anyOf ?? oneOf ?? [];
const isSchema = (value: unknown): value is Schema => value instanceof Object && !Array.isArray(value);
