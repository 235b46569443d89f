/** On whose behalf a backend is called, as the permit says. */
export interface Caller {
  readonly client: string;
  readonly user: { readonly name: string; readonly groups: readonly string[] } | null;
}

/** PEM text. */
export interface TlsMaterial {
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  /** The authority to trust in place of the system's. */
  readonly ca?: string | undefined;
}

/** What a backend is shown. */
export interface Credential {
  /** HTTP headers or gRPC metadata, with lower-case names. They win over a capability's own. */
  readonly headers: Readonly<Record<string, string>>;
  /** For backends that take no header: a database login, or a WS-Security user token. */
  readonly login?: { readonly username: string; readonly password: string } | undefined;
  readonly tls?: TlsMaterial | undefined;
  /** Whose it is; empty if it is the fabric's own. Calls share an upstream session only if theirs are equal. */
  readonly partition: string;
  /** Text that is removed from whatever the backend answers. */
  readonly secrets: readonly string[];
}

/** The credentials of one Backend. An error other than ConnectRequired makes the call `unavailable`, and is logged. */
export interface CredentialSource {
  /** Asked before every attempt, so it should answer from memory. `exchangedToken` is empty unless the gateway got one. */
  forCall(caller: Caller, exchangedToken: string): Credential | Promise<Credential>;
  /** For health and drift probes, which have no caller. Undefined if there is none: then a 401 is a sign of life. */
  forProbe(): Credential | undefined | Promise<Credential | undefined>;
  /** The backend answered 401. True if `forCall` may now answer differently; a read is then tried once more. */
  refused(credential: Credential): boolean | Promise<boolean>;
}

/** The user must first connect their own account at the backend, by opening `url`. */
export class ConnectRequired extends Error {
  override readonly name = 'ConnectRequired';

  constructor(readonly url: string) {
    super('The user has not connected their account at the backend.');
  }
}

export const NO_CREDENTIAL: Credential = { headers: {}, partition: '', secrets: [] };

/** The partition of a credential that is one caller's own. No two callers have the same. */
export function partitionOf({ client, user }: { client: string; user: { name: string } | null }): string {
  return JSON.stringify([client, user?.name]);
}
