import { ScalarType, type DescField, type DescMessage, type DescMethod } from '@bufbuild/protobuf';
import { MethodOptions_IdempotencyLevel } from '@bufbuild/protobuf/wkt';
import { grpcRegistryOf } from '#documents';
import type { JsonObject } from '#json';
import { Definitions, objectSchema } from './definitions.ts';
import { sentenceOf, soundsLikeWrite } from './prose.ts';
import { ImportError, readBytes, Unsupported, type Draft, type Source } from './source.ts';

/** Messages that have a form of their own in JSON. */
const WELL_KNOWN: [RegExp, JsonObject][] = [
  [/^Timestamp$/, { type: 'string', format: 'date-time' }],
  [/^Duration$/, { type: 'string', pattern: '^-?[0-9]+(\\.[0-9]+)?s$' }],
  [/^FieldMask$/, { type: 'string' }],
  [/^(Struct|Any)$/, { type: 'object' }],
  [/^ListValue$/, { type: 'array', items: {} }],
  [/^Value$/, {}],
];

/** Reads a FileDescriptorSet, as `buf build -o FILE` and `protoc --include_imports -o FILE` write it. */
export function readGrpc(file: string): Source {
  const backend = { type: 'grpc', descriptorSet: readBytes(file).toString('base64') };
  let services;
  try {
    services = [...grpcRegistryOf(backend).files].flatMap((each) => each.services);
  } catch (error) {
    throw new ImportError(`${file} cannot be read: the bus ${(error as Error).message}.`);
  }
  const operations = services.flatMap(({ name: service, methods }) =>
    methods.map((method) => ({
      id: services.length > 1 ? `${service}/${method.name}` : method.name,
      summary: sentenceOf(method.name),
      draft: () => draftOf(method),
    })),
  );
  return { title: services[0]?.name ?? '', backend, operations };
}

function draftOf({ name, parent, input, methodKind, idempotency }: DescMethod): Draft {
  if (methodKind !== 'unary') throw new Unsupported('it streams');
  const definitions = new Definitions();
  const objectOf = ({ fields }: DescMessage) =>
    objectSchema(Object.fromEntries(fields.map((field) => [field.name, fieldOf(field)])), []);
  const messageOf = (message: DescMessage): JsonObject => {
    if (message.typeName.startsWith('google.protobuf.')) {
      const special = WELL_KNOWN.find(([pattern]) => pattern.test(message.name));
      if (special || message.name.endsWith('Value')) return special?.[1] ?? fieldOf(message.fields[0]!);
    }
    return definitions.refer(message, message.name, () => objectOf(message));
  };
  const fieldOf = (field: DescField): JsonObject => {
    const names = field.enum?.values.map((value) => value.name);
    const one = field.message
      ? messageOf(field.message)
      : names
        ? { type: 'string', enum: names }
        : scalarOf(field.scalar!);
    if (field.fieldKind === 'list') return { type: 'array', items: one };
    return field.fieldKind === 'map' ? { type: 'object', additionalProperties: one } : one;
  };

  const method = `${parent.typeName}/${name}`;
  const isPlain = !input.typeName.startsWith('google.protobuf.') || input.name === 'Empty';
  return {
    description: `${sentenceOf(name)} Calls the gRPC method ${method}.`,
    writes: idempotency !== MethodOptions_IdempotencyLevel.NO_SIDE_EFFECTS && soundsLikeWrite(name),
    input: definitions.complete(isPlain ? objectOf(input) : objectSchema({ value: messageOf(input) }, ['value'])),
    call: isPlain ? { method } : { method, body: 'args.value' },
  };
}

function scalarOf(type: ScalarType): JsonObject {
  if (type === ScalarType.BOOL) return { type: 'boolean' };
  if (type === ScalarType.STRING) return { type: 'string' };
  if (type === ScalarType.BYTES) return { type: 'string', format: 'byte', contentEncoding: 'base64' };
  if (type === ScalarType.DOUBLE || type === ScalarType.FLOAT) return { type: 'number' };
  // A 64-bit integer comes back as a string, and may be passed on as it came.
  return ScalarType[type].endsWith('64') ? { type: ['integer', 'string'], pattern: '^-?[0-9]+$' } : { type: 'integer' };
}
