import { setTimeout as sleep } from 'node:timers/promises';
import { ExpressionError } from '#expressions';
import type { Cancellation } from '#rpc';
import { annotate, inSpan, SpanKind } from '#telemetry';
import type { Answer, BackendCall, Operation } from '../adapters/adapter.ts';
import { BackendFailure, beforeSending } from '../adapters/failure.ts';
import type { Target } from '../catalog/target.ts';
import { ConnectRequired, type Credential } from '../credentials/credential.ts';
import { Flight } from './flight.ts';
import { type Ending, endingOf } from './outcome.ts';
import type { Relay } from './relay.ts';

export interface PermittedCall extends BackendCall {
  readonly exchangedToken: string;
  readonly conversation?: Relay | undefined;
}

const FIRST_BACKOFF_MS = 40;

/** Carries out one call, and measures it. */
export function dispatch(target: Target, call: PermittedCall, hangUp: Cancellation): Ending | Promise<Ending> {
  const { capability, link } = target;
  const attributes = (): Record<string, string> => ({
    'mcpbus.backend': link.backend.name,
    'mcpbus.capability': capability.name,
  });
  return inSpan(
    () => ({ name: `${link.backend.type} ${capability.name}`, kind: SpanKind.CLIENT, attributes: attributes() }),
    async () => {
      const startMs = performance.now();
      const ending = await carryOut(target, call, hangUp);
      const outcome = ending.outcome !== 'allow' && hangUp.cancelled && !target.isWrite ? 'cancelled' : ending.outcome;
      link.meters.record(outcome, performance.now() - startMs, target.objectiveMs);
      if (outcome !== 'allow') annotate({ 'error.type': outcome });
      return ending;
    },
  );
}

/** A write runs to its end even if its caller hangs up, so that a retry can have its result. */
async function carryOut(target: Target, call: PermittedCall, hangUp: Cancellation): Promise<Ending> {
  const flight = new Flight(target, call.argumentsJson.length);
  if (!target.isWrite) hangUp.onCancel(() => flight.cancellation.cancel());
  call.conversation?.accompany(flight);
  try {
    target.link.load.requireRoom();
    target.breaker.requireClosed();
    const answer = await attemptWithRetries(flight, call);
    return { outcome: 'allow', answer: target.finisher.finish(answer, call, flight.credential.secrets) };
  } catch (error) {
    return endingOf(error, flight);
  } finally {
    flight.land();
  }
}

async function attemptWithRetries(flight: Flight, call: PermittedCall): Promise<Answer> {
  const { target, cancellation } = flight;
  const operation = target.operation ?? (await target.prepare());
  for (let retries = 0; ; retries++) {
    const credential = credentialFor(flight, call);
    flight.credential = credential instanceof Promise ? await credential : credential;
    try {
      const answer = await attempt(operation, call, flight);
      target.breaker.answered();
      return answer;
    } catch (error) {
      const failure = asFailure(error);
      flight.maybeSent ||= failure.kind !== 'not_sent' && failure.kind !== 'bad_arguments';
      if (await shouldRetry(failure, flight, retries)) continue;
      if (isOutage(failure) && (flight.timedOut || !cancellation.cancelled)) target.breaker.failed();
      throw failure;
    }
  }
}

function credentialFor({ target, cancellation }: Flight, call: PermittedCall): Credential | Promise<Credential> {
  const fail = (error: unknown): never => {
    if (error instanceof ConnectRequired) throw error;
    throw new BackendFailure('not_sent', 'The bus has no credential for the backend just now.', error);
  };
  try {
    const credential = target.link.credentials.forCall(call, call.exchangedToken);
    return credential instanceof Promise ? beforeSending(credential, cancellation).catch(fail) : credential;
  } catch (error) {
    return fail(error);
  }
}

/** After a cancellation the adapter has one turn to say whether it had sent anything. */
function attempt(operation: Operation, call: BackendCall, flight: Flight): Promise<Answer> {
  return new Promise((resolve, reject) => {
    if (flight.cancellation.cancelled) throw BackendFailure.lost(false);
    operation(call, flight).then(resolve, reject);
    flight.cancellation.onCancel(() => setImmediate(() => reject(BackendFailure.lost(true))));
  });
}

/** No write is sent again unless it is declared idempotent. */
async function shouldRetry(failure: BackendFailure, flight: Flight, retries: number): Promise<boolean> {
  const { repeatable, link } = flight.target;
  flight.discard();
  if (failure.kind === 'unauthorized') {
    const renewed = await Promise.resolve(link.credentials.refused(flight.credential)).catch(() => false);
    return renewed && repeatable && retries === 0;
  }
  if (!repeatable || !isOutage(failure) || retries >= link.settings.retries) return false;
  const backoffMs = FIRST_BACKOFF_MS * 3 ** retries * (0.5 + Math.random());
  if (flight.cancellation.cancelled || Date.now() + backoffMs >= flight.deadlineMs) return false;
  await sleep(backoffMs);
  return true;
}

function isOutage({ kind }: BackendFailure): boolean {
  return kind === 'not_sent' || kind === 'no_answer' || kind === 'busy';
}

function asFailure(error: unknown): BackendFailure {
  if (error instanceof BackendFailure) return error;
  if (!(error instanceof ExpressionError)) return BackendFailure.lost(true, error);
  return new BackendFailure('bad_arguments', `No request can be made from these arguments: ${error.message}`);
}
