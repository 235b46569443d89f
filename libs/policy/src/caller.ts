import { ANONYMOUS, type Client } from '#documents';
import type { Holdings } from './ceilings.ts';
import type { Identity, User } from './identity.ts';
import type { Snapshot } from './snapshot.ts';

/** What a token says beside which client it is for. */
export type Claims = Pick<Identity, 'user' | 'scopes' | 'senderConstrained'>;

export interface Caller {
  readonly standing: 'known';
  /** The Client document's name, or `anonymous`. */
  readonly client: string;
  /** Absent when there is no token. */
  readonly document?: Client;
  readonly user: User | null;
  readonly scopes: readonly string[];
  readonly senderConstrained: boolean;
  /** The client's entitlements in their order, without those whose groups the user is not in. */
  readonly holdings: readonly Holdings[];
}

export interface Stranger {
  readonly standing: 'unauthenticated' | 'forbidden';
  /** The Client document's name, or the token's client id if there is none. */
  readonly client: string;
  /** For the record, and never for the caller. */
  readonly why: string;
}

/** Who a verified token, or the lack of one, stands for. */
export function identify(snapshot: Snapshot, identity: Identity | null): Caller | Stranger {
  if (!identity) return anonymous(snapshot);
  const client = snapshot.rulebook.clientOf(identity);
  return client ? admit(snapshot, client, identity) : forbidden(identity.clientId, 'no one Client matches the token');
}

/** The same from a Client's name, for tests, replay and reports. */
export function callerNamed(snapshot: Snapshot, name: string, claims: Claims): Caller | Stranger {
  const client = snapshot.rulebook.catalog.get('Client', name);
  if (client) return admit(snapshot, client, claims);
  return name === ANONYMOUS ? anonymous(snapshot) : forbidden(name, 'there is no such Client');
}

function admit({ rulebook, revoked }: Snapshot, document: Client, claims: Claims): Caller | Stranger {
  const { user, scopes, senderConstrained } = claims;
  const client = document.name;
  if (revoked.clients.has(client)) return forbidden(client, 'the client is revoked');
  if (user && revoked.users.has(user.name)) return forbidden(client, 'the user is revoked');
  if (!user && document.requireUser) return forbidden(client, 'the client requires a user');
  const holdings: Holdings[] = [];
  for (const { name, groups } of document.entitlements) {
    const held = rulebook.holdingsOf(name);
    if (held && (!groups || groups.some((group) => user?.groups.includes(group)))) holdings.push(held);
  }
  return { standing: 'known', client, document, user, scopes, senderConstrained, holdings };
}

function anonymous({ rulebook, revoked }: Snapshot): Caller | Stranger {
  const held = rulebook.holdingsOf(ANONYMOUS);
  if (!held || revoked.clients.has(ANONYMOUS)) {
    return { standing: 'unauthenticated', client: ANONYMOUS, why: 'there is no token' };
  }
  return { standing: 'known', client: ANONYMOUS, user: null, scopes: [], senderConstrained: false, holdings: [held] };
}

function forbidden(client: string, why: string): Stranger {
  return { standing: 'forbidden', client, why };
}
