import { Injectable } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { callOf } from '#documents';
import { type Json, parseJson } from '#json';
import type { Adapter, Answer, Attempt } from '../adapter.ts';
import { CallContext, type FindTarget, type HandlerContext } from './context.ts';

type HandlerFunction = (args: never, context: HandlerContext) => unknown;
type HandlerDecorator = <F extends HandlerFunction>(
  prototype: object,
  method: string | symbol,
  descriptor: TypedPropertyDescriptor<F>,
) => void;

const declared = new WeakMap<object, { name: string; run: HandlerFunction }[]>();

/**
 * Makes a provider's method the function that `call: { handler: NAME }` names. It gets the arguments, which have passed
 * the capability's input schema and policies. It returns data, a string for plain text, or a Buffer.
 */
export function Handler(name: string): HandlerDecorator {
  return (prototype, _method, { value: run }) => {
    if (run) declared.set(prototype, [...(declared.get(prototype) ?? []), { name, run }]);
  };
}

/** The functions of a domain team's own fabric. */
@Injectable()
export class Handlers {
  #functions: Map<string, HandlerFunction> | undefined;

  constructor(private readonly discovery: DiscoveryService) {}

  onModuleInit(): void {
    this.#functions ??= this.#discover();
  }

  adapter(find: FindTarget): Adapter {
    return {
      prepare: (capability) => {
        const { handler, uses } = callOf('handler', capability);
        const run = (this.#functions ??= this.#discover()).get(handler);
        if (!run) throw new Error(`This fabric has no method with @Handler('${handler}').`);
        return async (call, attempt) => {
          const context = new CallContext(capability, uses, find, call, attempt);
          try {
            return answerOf(await run(parseJson(call.argumentsJson) as never, context), attempt);
          } catch (error) {
            return context.answerTo(error);
          }
        };
      },
      probe: async () => {},
      close: async () => {},
    };
  }

  #discover(): Map<string, HandlerFunction> {
    const functions = new Map<string, HandlerFunction>();
    for (const { instance } of new Set(this.discovery.getProviders())) {
      if (!(instance instanceof Object)) continue;
      for (const { name, run } of declared.get(Object.getPrototypeOf(instance) as object) ?? []) {
        if (functions.has(name)) throw new Error(`Two methods have @Handler('${name}').`);
        functions.set(name, run.bind(instance));
      }
    }
    return functions;
  }
}

function answerOf(returned: unknown, attempt: Attempt): Answer {
  if (Buffer.isBuffer(returned)) {
    attempt.count(returned.length);
    return { kind: 'binary', bytes: returned, mimeType: 'application/octet-stream' };
  }
  const text = typeof returned === 'string' ? returned : JSON.stringify(returned ?? {}, keepBigInts);
  attempt.count(text.length);
  return { kind: typeof returned === 'string' ? 'text' : 'json', text };
}

function keepBigInts(_key: string, value: unknown): unknown {
  return typeof value === 'bigint' ? (parseJson(String(value)) satisfies Json) : value;
}
