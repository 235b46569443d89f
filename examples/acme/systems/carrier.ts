import { promisify } from 'node:util';
import { create, createFileRegistry, fromBinary, toBinary, type Message } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { Server, ServerCredentials, status, type handleUnaryCall } from '@grpc/grpc-js';
import type { System } from './http.ts';

const SHIPMENTS = new Map([
  ['1001', { status: 'delivered', location: 'Utrecht' }],
  ['1002', { status: 'delivered', location: 'Utrecht' }],
  ['1003', { status: 'delivered', location: 'Portland' }],
  ['1004', { status: 'in transit', location: 'Rotterdam' }],
]);

/** The carrier's public tracking service: gRPC, as `carrier.proto` describes it. */
export async function startCarrier(contract: string): Promise<Omit<System, 'secret'>> {
  const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, Buffer.from(contract, 'base64')));
  const { input, output } = registry.getService('acme.carrier.Tracking')!.methods[0]!;
  const track: handleUnaryCall<Message & { order?: string }, Message> = ({ request: { order = '' } }, answer) => {
    const shipment = SHIPMENTS.get(order);
    if (shipment) answer(null, create(output, shipment));
    else answer({ code: status.NOT_FOUND, details: `Order ${order} has not been shipped.` });
  };

  const server = new Server();
  const encode = (shipment: Message) => Buffer.from(toBinary(output, shipment));
  server.register('/acme.carrier.Tracking/Track', track, encode, (bytes) => fromBinary(input, bytes), 'unary');
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure());
  return { url: `grpc://127.0.0.1:${port}`, stop: async () => server.forceShutdown() };
}
