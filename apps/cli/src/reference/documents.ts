import { authSchema, backendTypes, kinds } from '#documents';
import { fieldTable } from './fields.ts';

export function documentsPage(): string[] {
  const { Backend: _byType, ...others } = kinds;
  return [
    '# Documents',
    'Any number of documents a file, in YAML or JSON, in any folder layout. An unknown key is an error.',
    ...Object.entries(backendTypes).flatMap(([type, { backend, call }]) => [
      `## Backend of type ${type}`,
      fieldTable(backend, { except: ['auth'] }),
      'It may also have [`auth`](#auth-of-a-backend). The `call` of its capabilities:',
      fieldTable(call),
    ]),
    '## Auth of a Backend',
    ...authSchema.options.flatMap((option) => [`### ${option.shape.type.value}`, fieldTable(option)]),
    ...Object.entries(others).flatMap(([kind, schema]) => [`## ${kind}`, fieldTable(schema)]),
  ];
}
