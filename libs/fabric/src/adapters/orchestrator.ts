import { keyOf } from '#documents';
import { EntranceService } from '#proto/orchestrator/v1/orchestrator';
import { RpcError } from '#rpc';
import type { Answer, OpenAdapter } from './adapter.ts';
import { BackendFailure } from './failure.ts';

/** The bus's own journeys and agents. A chat's text comes back as progress while the model writes it. */
export const openOrchestrator: OpenAdapter<'orchestrator'> = (_backend, { peers }) => {
  const orchestrator = peers.client(EntranceService);
  return {
    prepare:
      (capability) =>
      async ({ client, user, argumentsJson, conversation }, attempt) => {
        const request = { capability: keyOf(capability), client, user: user?.name, argumentsJson };
        let progress = 0;
        let answer: Answer | undefined;
        try {
          // Read to its end: leaving early resets the stream, and HTTP/2 drops a connection that resets many.
          for await (const { part } of orchestrator.enter(request, { cancellation: attempt.cancellation })) {
            attempt.count(part.value?.length ?? 0);
            if (part.case === 'resultJson') answer = { kind: 'json', text: part.value };
            if (part.case === 'refusal') answer = { kind: 'error', text: part.value };
            // What a mask looks for could be split between two pieces.
            if (answer || capability.mask) continue;
            conversation?.notify('notifications/progress', { progress: ++progress, message: part.value ?? '' });
          }
        } catch (error) {
          throw error instanceof RpcError ? BackendFailure.lost(!error.notSent, error) : error;
        }
        if (!answer) throw BackendFailure.lost(true);
        return answer;
      },
    async probe() {
      await orchestrator.getRevision({}).catch((error: unknown) => Promise.reject(BackendFailure.lost(false, error)));
    },
    close: async () => {},
  };
};
