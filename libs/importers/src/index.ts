export { documentsFrom, type Imported, type ImportOptions } from './documents.ts';
export { readGrpc } from './grpc.ts';
export { readOpenApi } from './openapi/index.ts';
export { plainText, summaryOf } from './prose.ts';
export { ImportError, Unsupported, type Draft, type Operation, type Source } from './source.ts';
export { readWsdl } from './wsdl/index.ts';
export { toYaml } from './yaml.ts';
