import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import type { Adapter, AdapterPayload } from 'oidc-provider';

interface Entry {
  payload: AdapterPayload;
  expiresAtMs: number | null;
}

/** What a host needs to stay signed in when the stack restarts. */
const DURABLE = /^(Client|Grant|RefreshToken|SignIn):/;

/** The provider's memory: a map, of which the lasting part is also in a file. */
export class Store {
  readonly #entries: Map<string, Entry>;

  constructor(private readonly file: string) {
    this.#entries = new Map(existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as [string, Entry][]) : []);
  }

  get(model: string, id: string): AdapterPayload | undefined {
    return this.#entries.get(`${model}:${id}`)?.payload;
  }

  set(model: string, id: string, payload: AdapterPayload, expiresInSeconds?: number): void {
    const expiresAtMs = expiresInSeconds ? Date.now() + expiresInSeconds * 1000 : null;
    this.#entries.set(`${model}:${id}`, { payload, expiresAtMs });
    if (DURABLE.test(`${model}:`)) this.#save();
  }

  adapterFor(model: string): Adapter {
    const where = (matches: (payload: AdapterPayload) => boolean): [string, Entry][] =>
      [...this.#entries].filter(([key, { payload }]) => key.startsWith(`${model}:`) && matches(payload));
    return {
      find: async (id) => this.get(model, id),
      findByUid: async (uid) => where((payload) => payload.uid === uid)[0]?.[1].payload,
      findByUserCode: async (code) => where((payload) => payload.userCode === code)[0]?.[1].payload,
      upsert: async (id, payload, expiresIn) => {
        // Nobody stays signed in, so that each sign-in can be as somebody else.
        if (model === 'Session' && payload.accountId) this.#delete([`${model}:${id}`]);
        else this.set(model, id, payload, expiresIn);
      },
      consume: async (id) => {
        this.get(model, id)!.consumed = Math.floor(Date.now() / 1000);
        this.#save();
      },
      destroy: async (id) => this.#delete([`${model}:${id}`]),
      revokeByGrantId: async (id) => this.#delete(where((payload) => payload.grantId === id).map(([key]) => key)),
    };
  }

  #delete(keys: string[]): void {
    for (const key of keys) this.#entries.delete(key);
    if (keys.some((key) => DURABLE.test(key))) this.#save();
  }

  #save(): void {
    for (const [key, { expiresAtMs }] of this.#entries)
      if ((expiresAtMs ?? Infinity) < Date.now()) this.#entries.delete(key);
    writeFileSync(`${this.file}.new`, JSON.stringify([...this.#entries].filter(([key]) => DURABLE.test(key))), {
      mode: 0o600,
    });
    renameSync(`${this.file}.new`, this.file);
  }
}
