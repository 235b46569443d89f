import {
  create,
  type DescField,
  type DescMessage,
  type MessageInitShape,
  ScalarType,
  toBinary,
} from '@bufbuild/protobuf';
import protobuf from 'protobufjs/light.js';

export type Encoder = (message: MessageInitShape<DescMessage>) => Buffer;

export function encoderOf(schema: DescMessage): Encoder {
  return (message) => {
    const { buffer, byteOffset, byteLength } = toBinary(schema, create(schema, message));
    return Buffer.from(buffer, byteOffset, byteLength);
  };
}

/**
 * An encoder for a message on the path of a call. protobuf-es grows a new buffer for each message and then copies it,
 * which takes three times as long as protobufjs, which writes into Node's pooled buffers.
 */
export function fastEncoderOf(schema: DescMessage): Encoder {
  const type = typeOf(schema, new protobuf.Root());
  return (message) => {
    const writer = spareWriter ?? new WellFormedWriter();
    spareWriter = undefined; // One that throws half-way is not used again.
    const bytes = type.encode(message, writer).finish() as Buffer;
    spareWriter = writer.reset();
    return bytes;
  };
}

/** Its buffer has grown to fit, so a message costs one allocation, of its own size. */
let spareWriter: protobuf.Writer | undefined;

/** protobufjs writes half a surrogate pair as bytes that are not UTF-8, and the peer would refuse the whole frame. */
class WellFormedWriter extends protobuf.BufferWriter {
  override string(text: string): this {
    return super.string(text.toWellFormed()) as this;
  }
}

function typeOf(schema: DescMessage, root: protobuf.Root): protobuf.Type {
  const name = schema.typeName.replaceAll('.', '');
  if (root.get(name)) return root.lookupType(name);
  const type = new protobuf.Type(name);
  root.add(type);
  for (const field of schema.fields) {
    const rule = field.fieldKind === 'list' ? 'repeated' : undefined;
    type.add(new protobuf.Field(field.localName, field.number, typeNameOf(field, root), rule));
  }
  return type;
}

function typeNameOf(field: DescField, root: protobuf.Root): string {
  // The two libraries hold these in different shapes.
  if (field.oneof || field.fieldKind === 'map' || (field.scalar && ScalarType[field.scalar].includes('INT64'))) {
    throw new Error(`${field.toString()} is in a batched method, so it cannot be a oneof, a map or a 64-bit integer.`);
  }
  if (field.message) return typeOf(field.message, root).name;
  return field.enum ? 'int32' : ScalarType[field.scalar].toLowerCase();
}
