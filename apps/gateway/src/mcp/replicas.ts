import { setTimeout as sleep } from 'node:timers/promises';
import type { OnModuleInit } from '@nestjs/common';
import { parseJson } from '#json';
import { type ReachRequest, ReplicaService } from '#proto/gateway/v1/replicas';
import { type Call, Cancellation } from '#rpc';
import { Serves, ServiceContext } from '#service';

/** Gives undefined if this replica holds nothing that the input is about. */
type Handle<Input, Output> = (input: Input, hangUp: Cancellation) => Output | undefined | Promise<Output | undefined>;

/** One kind of message between replicas. Inputs and outputs are JSON. */
export interface Topic<Input, Output> {
  /** The output of whichever replica holds the thing; this one is asked first. */
  ask(input: Input, waiting?: { hangUp: Cancellation; timeoutMs: number }): Promise<Output | undefined>;
  /** The same where some replica should hold it: one that has only just started is given time to be found. */
  seek: Topic<Input, Output>['ask'];
  tellAll(input: Input): Promise<void>;
}

const BRIEFLY_MS = 3000;
/** A little longer than it takes a new replica to be looked for. */
const SECOND_TRY_MS = 1200;

/** Reaches the gateway replica that holds a call or a stream. A plain call needs none of this. */
@Serves(ReplicaService)
export class Replicas implements OnModuleInit {
  readonly #handles = new Map<string, Handle<never, unknown>>();

  constructor(private readonly context: ServiceContext) {}

  /** Only connected replicas are asked, so the connections are opened before they are needed. */
  onModuleInit(): void {
    this.context.peers.each(ReplicaService).catch(() => {});
  }

  topic<Input, Output>(topic: string, handle: Handle<Input, Output>): Topic<Input, Output> {
    this.#handles.set(topic, handle);
    const askEach = async (
      input: Input,
      timeoutMs: number,
      cancellation?: Cancellation,
    ): Promise<Promise<Output>[]> => {
      const replicas = await this.context.peers.each(ReplicaService).catch(() => []);
      const request = { topic, inputJson: JSON.stringify(input) };
      return replicas.map(async (replica) => {
        const { outputJson } = await replica.reach(request, { timeoutMs, cancellation });
        if (!outputJson) throw new Error('This replica does not hold it.');
        return parseJson(outputJson) as Output;
      });
    };
    const ask: Topic<Input, Output>['ask'] = async (input, waiting) => {
      const { hangUp = new Cancellation(), timeoutMs = BRIEFLY_MS } = waiting ?? {};
      return (
        (await handle(input, hangUp)) ?? Promise.any(await askEach(input, timeoutMs, hangUp)).catch(() => undefined)
      );
    };
    return {
      ask,
      seek: async (input, waiting) =>
        (await ask(input, waiting)) ?? sleep(SECOND_TRY_MS).then(() => ask(input, waiting)),
      async tellAll(input) {
        await handle(input, new Cancellation());
        await Promise.allSettled(await askEach(input, BRIEFLY_MS));
      },
    };
  }

  async reach({ topic, inputJson }: ReachRequest, call: Call): Promise<{ outputJson: string }> {
    const output = await this.#handles.get(topic)?.(parseJson(inputJson) as never, call);
    return { outputJson: output === undefined ? '' : JSON.stringify(output) };
  }
}
