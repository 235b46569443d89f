// A gRPC server whose one method answers with its request.
import { Server, ServerCredentials, type handleUnaryCall } from '@grpc/grpc-js';

const unchanged = (bytes: Buffer) => bytes;
const echo: handleUnaryCall<Buffer, Buffer> = ({ request }, answer) => answer(null, request);

const server = new Server();
server.register('/bench.Echo/Echo', echo, unchanged, unchanged, 'unary');
server.bindAsync('127.0.0.1:0', ServerCredentials.createInsecure(), (_, port) =>
  console.log(`grpc://127.0.0.1:${port}`),
);
