import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { MessageInitShape } from '@bufbuild/protobuf';
import { type JsonObject, parseJson } from '#json';
import type { DispatchRequestSchema, DispatchResponse, FabricService, Questions } from '#proto/fabric/v1/fabric';
import { type CallOptions, Cancellation, type Client } from '#rpc';
import type { Audience } from './audience.ts';

type Fabric = Client<typeof FabricService>;

/** The last notices come just behind the result, and are not worth a longer wait. */
const LAST_NOTICES_MS = 500;

/**
 * Dispatches a call and, beside it, hears what the backend says meanwhile. Both go to one replica of the fabric. The
 * result has a request of its own, so that it arrives even if the hearing is cut short.
 */
export async function converse(
  fabric: Fabric,
  request: MessageInitShape<typeof DispatchRequestSchema>,
  options: CallOptions,
  audience: Audience,
): Promise<DispatchResponse> {
  const id = randomUUID();
  const over = new Cancellation();
  audience.hangUp.onCancel(() => over.cancel());
  const dispatching = fabric.dispatch(
    { ...request, conversation: { id, ...audience.wishes } } as typeof request,
    options,
  );
  let ended = false;
  const hearing = hear(fabric, id, { ...options, cancellation: over }, audience).then(
    () => (ended = true),
    () => (ended = true),
  );
  try {
    const response = await dispatching;
    if (!ended) await Promise.race([hearing, sleep(LAST_NOTICES_MS, undefined, { ref: false })]);
    return response;
  } finally {
    over.cancel();
  }
}

async function hear(fabric: Fabric, conversation: string, options: CallOptions, audience: Audience): Promise<void> {
  const relay = async ({ id, requestsJson }: Questions): Promise<void> => {
    const responses = await audience.ask(parseJson(requestsJson) as JsonObject);
    await fabric.reply({ conversation, questions: id, responsesJson: responses ? JSON.stringify(responses) : '' });
  };
  for (let ended = false; !ended;) {
    const heard = await fabric.hear({ conversation }, options);
    for (const noticeJson of heard.noticesJson) audience.notify(noticeJson);
    // If the answers are lost, the fabric's patience runs out and ends the call.
    for (const questions of heard.questions) relay(questions).catch(() => {});
    ({ ended } = heard);
  }
}
