/** A request that cannot be let in. The message is written for the caller, and never quotes their token. */
export class AuthenticationError extends Error {
  override readonly name = 'AuthenticationError';

  constructor(
    /** 503 when the identity provider is needed and does not answer, so that a host keeps its token and retries. */
    readonly status: 401 | 403 | 503,
    message: string,
    /** The value of WWW-Authenticate, or empty. */
    readonly challenge = '',
    /** Further headers of the answer. */
    readonly headers: Readonly<Record<string, string>> = {},
  ) {
    super(message);
  }
}

/** Why a token or its proof is not accepted, with the error code of RFC 6750 or RFC 9449. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    message: string,
    readonly code: 'invalid_token' | 'invalid_dpop_proof' | 'use_dpop_nonce' = 'invalid_token',
    readonly headers: Readonly<Record<string, string>> = {},
  ) {
    super(message);
  }
}

export function providerUnavailable(): AuthenticationError {
  return new AuthenticationError(503, 'The identity provider cannot be reached. Try again shortly.');
}
