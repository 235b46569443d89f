import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import {
  createFileRegistry,
  fromBinary,
  ScalarType,
  type DescField,
  type DescMessage,
  type DescMethod,
} from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { accessOf } from '#rpc';
import { code, table } from './markdown.ts';

export function apiPage(): string[] {
  // Generated descriptors have lost their comments, so the contracts are compiled again.
  const cwd = fileURLToPath(new URL('.', import.meta.resolve('#package')));
  const compiled = execFileSync('buf', ['build', '--as-file-descriptor-set', '--output=-'], {
    cwd,
    maxBuffer: Infinity,
  });
  const services = [...createFileRegistry(fromBinary(FileDescriptorSetSchema, compiled))].filter(
    (one) => one.kind === 'service',
  );
  const methods = services.flatMap((service) => service.methods).filter((one) => accessOf(one).roles.length > 0);
  const messages = new Set(methods.flatMap(({ input, output }) => [input, output]));
  for (const { fields } of messages) for (const { message } of fields) if (message) messages.add(message);

  return [
    '# Operator API',
    'Each method is `POST /api/<Service>/<Method>` on the gateway, with a body in protobuf JSON and an operator’s ' +
      'bearer token, which needs any one of the roles shown. A failure is `{ "code", "message" }` with a fitting status.',
    ...[...Map.groupBy(methods, ({ parent }) => parent.name)].flatMap(([service, own]) => [
      `## ${service}`,
      table(['Method', 'Roles', 'Request', 'Response', 'What it does'], own.map(methodRow)),
    ]),
    '## Messages',
    ...[...messages].flatMap((message) => [
      `### ${titleOf(message)}`,
      commentAt(message, pathOf(message)),
      table(['Field', 'Type', 'Meaning'], message.fields.map(fieldRow)) || 'No fields.',
    ]),
  ];
}

function methodRow(method: DescMethod): string[] {
  const { name, input, output, parent } = method;
  const path = [6, parent.file.services.indexOf(parent), 2, parent.methods.indexOf(method)];
  return [code(name), accessOf(method).roles.join(', '), linkTo(input), linkTo(output), commentAt(parent, path)];
}

function fieldRow(field: DescField): string[] {
  const { parent, jsonName, message, scalar, fieldKind } = field;
  const values = field.enum?.values.map(({ name }) => code(name)).join(', ');
  const type = message ? linkTo(message) : (values ?? ScalarType[scalar!].toLowerCase());
  const many = fieldKind === 'list' || fieldKind === 'map' ? `${fieldKind} of ` : '';
  return [code(jsonName), many + type, commentAt(parent, [...pathOf(parent), 2, parent.fields.indexOf(field)])];
}

/** The numbers are those of the fields in descriptor.proto that lead to the declaration. */
function pathOf({ parent, file, proto }: DescMessage): number[] {
  return parent
    ? [...pathOf(parent), 3, parent.proto.nestedType.indexOf(proto)]
    : [4, file.proto.messageType.indexOf(proto)];
}

function commentAt({ file }: Pick<DescMessage, 'file'>, path: number[]): string {
  const location = file.proto.sourceCodeInfo?.location.find((one) => one.path.join() === path.join());
  return location?.leadingComments.replaceAll(/\s+/g, ' ').trim() ?? '';
}

const titleOf = ({ typeName }: DescMessage) => typeName.replace(/^mcpbus\.(\w+)\.v1/, '$1');
const linkTo = (message: DescMessage) => `[${message.name}](#${titleOf(message).toLowerCase().replaceAll('.', '')})`;
