import { PassThrough } from 'node:stream';
import type { MessageInitShape } from '@bufbuild/protobuf';
import { z } from 'zod';
import { type Entrance, entranceOf } from '#documents';
import { EntranceService, type EnterRequest, type EnterResponseSchema } from '#proto/orchestrator/v1/orchestrator';
import { newId } from '#records';
import { type Call, Code, RpcError } from '#rpc';
import { Serves } from '#service';
import { Chats } from '../agents/chats.ts';
import { Definitions } from '../definitions.ts';
import { attribute, eventOf, parsed } from '../journeys/event.ts';
import { Intake } from '../journeys/intake.ts';
import { Store } from '../store.ts';

type Part = MessageInitShape<typeof EnterResponseSchema>;

const REFUSALS = [Code.INVALID_ARGUMENT, Code.NOT_FOUND, Code.FAILED_PRECONDITION];
const readArguments = z.object({ subject: attribute });
const chatArguments = z.object({ message: z.string().min(1), session: attribute.default(newId) });

/** The orchestrator as a backend. The gateway and the PDP have judged these calls like any other. */
@Serves(EntranceService)
export class Entrances {
  constructor(
    private readonly definitions: Definitions,
    private readonly intake: Intake,
    private readonly chats: Chats,
    private readonly store: Store,
  ) {}

  enter(request: EnterRequest, call: Call): AsyncIterable<Part> {
    const { catalog } = this.definitions;
    const capability = catalog.get('Capability', request.capability);
    const entrance = capability && catalog.domainOf(capability) === call.peer.domain && entranceOf(catalog, capability);
    if (!entrance) throw new RpcError(Code.PERMISSION_DENIED, `${request.capability} is not this fabric’s to call.`);

    const parts = new PassThrough({ objectMode: true });
    const onText = (value: string): void => void parts.write({ part: { case: 'text', value } });
    this.#carryOut(entrance, request, call, onText).then(
      (result) => parts.end({ part: { case: 'resultJson', value: JSON.stringify(result) } }),
      (error: Error) =>
        error instanceof RpcError && REFUSALS.includes(error.code)
          ? parts.end({ part: { case: 'refusal', value: error.message } })
          : parts.destroy(error),
    );
    return parts;
  }

  getRevision(): { revision: number } {
    return { revision: this.definitions.revision };
  }

  async #carryOut(
    { operation, name }: Entrance,
    request: EnterRequest,
    call: Call,
    onText: (text: string) => void,
  ): Promise<object> {
    const { client, user, argumentsJson } = request;
    if (operation === 'read') return this.#read(name, parsed(readArguments, argumentsJson, 'request').subject);
    if (operation !== 'chat')
      return this.intake[operation](this.definitions.of(name), eventOf(argumentsJson), user || client);
    const message = { ...parsed(chatArguments, argumentsJson, 'message'), caller: { client, user } };
    return this.chats.answer(this.definitions.catalog.get('Agent', name)!, { ...message, onText, signal: call.signal });
  }

  /** How far it has come, and nothing that it has read: the caller may not be entitled to that. */
  async #read(journey: string, subject: string): Promise<object> {
    const steps = { select: { action: true, outcome: true }, orderBy: { number: 'asc' } } as const;
    const run = await this.store.prisma.run.findFirst({
      where: { journey, subject },
      orderBy: { id: 'desc' },
      select: { id: true, status: true, reason: true, steps },
    });
    if (!run) throw new RpcError(Code.NOT_FOUND, `That subject has had no ${journey} journey.`);
    return run;
  }
}
