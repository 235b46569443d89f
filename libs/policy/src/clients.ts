import type { Client } from '#documents';
import type { Identity } from './identity.ts';

type Credential = 'clientId' | 'subject' | 'certificate';

/** What a token must show to be this client: one of the values of each credential, qualified by issuer. */
export function credentialsOf(client: Client): [Credential, string[]][] {
  const stated = (['clientId', 'subject', 'certificate'] as const).flatMap((credential): [Credential, string[]][] =>
    client[credential] ? [[credential, client[credential]]] : [],
  );
  const credentials: typeof stated = stated.length > 0 ? stated : [['clientId', [client.name]]];
  const qualify = (value: string): string =>
    client.issuer || value.includes('::') ? `${client.issuer ?? ''}::${value}` : value;
  return credentials.map(([credential, values]) => [credential, values.map(qualify)]);
}

interface Candidate {
  client: Client;
  credentials: [Credential, string[]][];
}

export class ClientIndex {
  readonly #byCredential = new Map<string, Candidate[]>();

  constructor(clients: Iterable<Client>) {
    for (const client of clients) {
      const credentials = credentialsOf(client);
      const candidate = { client, credentials };
      // The last is the most particular: many workloads can share a client id.
      const [credential, values] = credentials.at(-1)!;
      for (const value of new Set(values)) {
        const key = `${credential} ${value}`;
        this.#byCredential.set(key, [...(this.#byCredential.get(key) ?? []), candidate]);
      }
    }
  }

  /** The client that asks the most of what the token shows. If two ask as much, the token is neither. */
  match(identity: Identity): Client | undefined {
    const shown: Record<Credential, string[]> = {
      clientId: [identity.clientId],
      // A person who is named like a workload is not that workload.
      subject: identity.user ? [] : [identity.subject],
      certificate: identity.certificate,
    };
    const candidates = Object.entries(shown).flatMap(([credential, values]) =>
      values.flatMap((value) => this.#byCredential.get(`${credential} ${value}`) ?? []),
    );
    const [best, second] = [...new Set(candidates)]
      .filter(({ credentials }) => credentials.every(([name, values]) => values.some((v) => shown[name].includes(v))))
      .sort((a, b) => b.credentials.length - a.credentials.length);
    return best?.credentials.length === second?.credentials.length ? undefined : best?.client;
  }
}
