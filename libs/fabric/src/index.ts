export type { ExactNumber, Json, JsonObject } from '#json';
export { bootstrap, ServiceContext } from '#service';
export { CallFailed, type HandlerContext, HandlerError } from './adapters/handler/context.ts';
export { Handler } from './adapters/handler/handlers.ts';
export { createFabric } from './service.ts';
