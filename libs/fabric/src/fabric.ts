import type { MessageInitShape } from '@bufbuild/protobuf';
import { backendSchema } from '#documents';
import { type JsonObject, parseJson } from '#json';
import type { PermitClaims } from '#permit';
import {
  type DispatchRequest,
  FabricService,
  type HeardSchema,
  type HearRequest,
  type ProbeRequest,
  type ReplyRequest,
} from '#proto/fabric/v1/fabric';
import { type Call, Code, RpcError } from '#rpc';
import { Serves, ServiceContext } from '#service';
import { Definitions } from './catalog/definitions.ts';
import { Health } from './catalog/health.ts';
import { dispatch, type PermittedCall } from './dispatch/dispatch.ts';
import { Relay } from './dispatch/relay.ts';
import { watchResource } from './dispatch/watch.ts';
import { Permits, refusal } from './permits.ts';
import { completeFromSchema } from './results/completion.ts';
import { encode, type Response } from './results/encode.ts';

const SUBSCRIBE = 'resources/subscribe';
/** How long the last notices of a call wait for the gateway. */
const LINGER_MS = 5000;

const CHANGED: Response = {
  outcome: 'unavailable',
  notSent: true,
  message: 'This capability is being changed. It is safe to try again.',
};

@Serves(FabricService)
export class Fabric {
  readonly #domain: string;
  readonly #relays = new Map<string, Relay>();

  constructor(
    context: ServiceContext,
    private readonly permits: Permits,
    private readonly definitions: Definitions,
    private readonly health: Health,
  ) {
    this.#domain = context.require('MCPBUS_DOMAIN');
  }

  dispatch(request: DispatchRequest, rpc: Call): Promise<Response> {
    if (!request.conversation) return this.#carryOut(request, rpc, undefined);
    const { id } = request.conversation;
    const relay = new Relay(request.conversation);
    this.#relays.set(id, relay);
    rpc.onCancel(() => relay.end());
    return this.#carryOut(request, rpc, relay).finally(() => {
      relay.end();
      if (relay.hasUnheard) setTimeout(() => this.#relays.delete(id), LINGER_MS).unref();
      else this.#relays.delete(id);
    });
  }

  async hear({ conversation }: HearRequest, rpc: Call): Promise<MessageInitShape<typeof HeardSchema>> {
    const relay = this.#relays.get(conversation);
    rpc.onCancel(() => relay?.end());
    return relay?.hear() ?? { ended: true };
  }

  reply({ conversation, questions, responsesJson }: ReplyRequest): object {
    this.#relays.get(conversation)?.reply(questions, responsesJson);
    return {};
  }

  async *watchResource(request: DispatchRequest, rpc: Call): AsyncGenerator<{ updated: boolean }> {
    const claims = await this.permits.verify(request.permit, rpc.peer);
    if (claims.method !== SUBSCRIBE) throw refusal('is not for a subscription');
    const target = this.definitions.find(claims) ?? (await this.definitions.await(claims));
    if (!target) throw new RpcError(Code.UNAVAILABLE, 'This capability is being changed.');
    yield* watchResource(target, callOf(claims, request, undefined), rpc);
  }

  getRevision(): { revision: number } {
    return { revision: this.definitions.current.number };
  }

  watchBackends(_: unknown, rpc: Call): ReturnType<Health['follow']> {
    return this.health.follow(rpc);
  }

  probe({ backendJson }: ProbeRequest): ReturnType<Health['probeOnce']> {
    const backend = backendSchema.parse(parseJson(backendJson));
    if (backend.domain === this.#domain) return this.health.probeOnce(backend);
    throw new RpcError(Code.PERMISSION_DENIED, `${backend.name} is not a backend of ${this.#domain}.`);
  }

  async #carryOut(request: DispatchRequest, rpc: Call, relay: Relay | undefined): Promise<Response> {
    const claims = await this.permits.verify(request.permit, rpc.peer);
    if (claims.method === SUBSCRIBE) throw refusal('is for a subscription');
    const target = this.definitions.find(claims) ?? (await this.definitions.await(claims));
    if (!target) return CHANGED;
    const { capability, link } = target;
    const call = callOf(claims, request, relay);
    if (call.method === 'completion/complete' && link.backend.type !== 'mcp') {
      return encode(completeFromSchema(capability, call.args), call, capability);
    }
    if (target.isWrite) this.permits.spend(claims);
    const ending = await dispatch(target, call, rpc);
    return ending.outcome === 'allow' ? encode(ending.answer, call, capability) : ending;
  }
}

function callOf(claims: PermitClaims, request: DispatchRequest, conversation: Relay | undefined): PermittedCall {
  const { client, user, method, uri, idempotencyKey } = claims;
  const { exchangedToken, permit } = request;
  const argumentsJson = permit?.argumentsJson || '{}';
  const args = parseJson(argumentsJson) as JsonObject;
  return { client, user, args, argumentsJson, method, uri, idempotencyKey, exchangedToken, conversation };
}
