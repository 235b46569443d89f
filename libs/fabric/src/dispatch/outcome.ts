import { BackendFailure } from '../adapters/failure.ts';
import { ConnectRequired } from '../credentials/credential.ts';
import type { Finished } from '../results/finisher.ts';
import type { Flight } from './flight.ts';

export type Ending = { readonly outcome: 'allow'; readonly answer: Finished } | Unanswered;

export interface Unanswered {
  readonly outcome: 'invalid' | 'unavailable' | 'unknown' | 'connect_required';
  /** Proof that nothing reached the backend. */
  readonly notSent: boolean;
  /** Tells a model what happened, and what to do next. */
  readonly message: string;
  readonly url?: string;
}

const RETRY = 'It is safe to try again later.';
const CHECK_FIRST =
  'The change may or may not have been made. Do not repeat it: check with a read, or tell the user that it needs checking.';

/** What a failure means for the caller, which depends on whether the call was sent and may be sent again. */
export function endingOf(error: unknown, flight: Flight): Ending {
  const { target, timedOut, credential } = flight;
  const notSent = !flight.maybeSent;
  if (error instanceof ConnectRequired) {
    const message = `The user must first connect their account. Ask them to open ${error.url} and then try again.`;
    return { outcome: 'connect_required', notSent, message, url: error.url };
  }

  // Attempts fail only with a BackendFailure, so any other error came after the backend had answered.
  const failure =
    error instanceof BackendFailure
      ? error
      : new BackendFailure('bad_answer', "The backend's answer cannot be read.", error);
  if (timedOut || !flight.cancellation.cancelled)
    target.link.report(failure, target.capability.name, credential.secrets);
  const said = target.link.redaction.forModel(failure.message, credential.secrets);
  const cause = timedOut ? `The backend did not answer within the timeout of ${target.capability.timeout}.` : said;
  const unavailable: Ending = { outcome: 'unavailable', notSent, message: `${cause} ${RETRY}` };
  const answered = (text: string): Ending => ({ outcome: 'allow', answer: { kind: 'error', text } });

  switch (failure.kind) {
    case 'bad_arguments':
      return { outcome: 'invalid', notSent, message: said };
    case 'not_sent':
      return unavailable;
    case 'no_answer':
      return target.repeatable
        ? unavailable
        : { outcome: 'unknown', notSent: false, message: `${cause} ${CHECK_FIRST}` };
    case 'busy':
      return target.repeatable ? unavailable : answered(said);
    case 'unauthorized':
      return answered(said);
    case 'bad_answer':
      return answered(target.isWrite ? `${said} The backend did take the call, so do not repeat it unchecked.` : said);
  }
}
