import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { ConfigError } from './config.ts';

const NAME = /^[A-Za-z0-9][\w.-]*$/;
const REREAD_AFTER_MS = 2000;

/** Named secrets, each a file in one folder or a variable. A rotated file is picked up within two seconds. */
export class Secrets {
  readonly #recent = new LRUCache<string, { value: string | undefined }>({ max: 10_000, ttl: REREAD_AFTER_MS });

  constructor(
    private readonly dir: string | undefined,
    /** `MCPBUS_SECRET_` reads the secret `erp-token` from `MCPBUS_SECRET_ERP_TOKEN`. */
    private readonly variablePrefix: string,
    private readonly env: Readonly<Record<string, string | undefined>>,
  ) {}

  get(name: string): string {
    const value = this.find(name);
    if (value) return value;
    const file = this.dir ? `, or put it in ${join(this.dir, name)}` : '';
    throw new ConfigError(`The secret ${name} is missing. Set ${this.#variable(name)}${file}.`);
  }

  find(name: string): string | undefined {
    let entry = this.#recent.get(name);
    if (!entry) this.#recent.set(name, (entry = { value: this.#read(name) }));
    return entry.value;
  }

  #read(name: string): string | undefined {
    if (!NAME.test(name)) throw new ConfigError(`${JSON.stringify(name)} cannot be the name of a secret.`);
    try {
      if (this.dir) return readFileSync(join(this.dir, name), 'utf8').trim();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    }
    return this.env[this.#variable(name)];
  }

  #variable(name: string): string {
    return this.variablePrefix + name.toUpperCase().replaceAll(/\W/g, '_');
  }
}
