import { createFileRegistry, fromBinary, type DescMethod, type FileRegistry } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { z } from 'zod';
import { leavesOf, template, text } from '../fields.ts';
import { backendType } from './backend-type.ts';
import { backendFields } from './common.ts';

const URL_HINT = 'must look like grpcs://host:port, or grpc://host:port for a server without TLS';

export const grpc = backendType({
  backend: z.strictObject({
    ...backendFields,
    type: z.literal('grpc').describe('A gRPC service.'),
    url: z
      .url({ protocol: /^(grpc|http)s?$/, error: URL_HINT, abort: true })
      .regex(/^\w+:\/\/[^/?#@]+\/?$/, URL_HINT)
      .describe('The server: `grpcs://` or `https://` with TLS, `grpc://` or `http://` without.'),
    descriptorSet: text.describe('Its contract with every import, as a FileDescriptorSet in base64.'),
  }),
  call: z.strictObject({
    method: text.describe('A unary method, as `package.Service/Method`.'),
    body: template.optional().describe('The request, as a tree whose leaves are CEL. Default: the arguments.'),
  }),
  leaves: ({ body }) => leavesOf(body, ['body']),
  problems: ({ method }, _capability, backend) => {
    try {
      grpcMethodOf(backend, method);
      return [];
    } catch (error) {
      return [(error as Error).message];
    }
  },
});

type Described = { descriptorSet: string };
const registries = new WeakMap<Described, FileRegistry>();

export function grpcRegistryOf(backend: Described): FileRegistry {
  let registry = registries.get(backend);
  try {
    registry ??= createFileRegistry(fromBinary(FileDescriptorSetSchema, Buffer.from(backend.descriptorSet, 'base64')));
  } catch (error) {
    throw new Error(`needs a descriptor set with all its imports: ${(error as Error).message}`);
  }
  registries.set(backend, registry);
  return registry;
}

export function grpcMethodOf(backend: Described, path: string): DescMethod {
  const [, service = '', name] = /^\/?(.+)[/.]([^/.]+)$/.exec(path) ?? [];
  const methods = grpcRegistryOf(backend).getService(service)?.methods;
  const method = methods?.find((candidate) => candidate.name === name);
  if (!method) throw new Error(`names ${path}, which the backend's descriptor set does not have`);
  if (method.methodKind !== 'unary') throw new Error(`names ${path}, which streams; only unary methods can be called`);
  return method;
}
