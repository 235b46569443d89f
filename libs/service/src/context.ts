import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { Cancellation, type PeerName, Peers } from '#rpc';
import { Config, ConfigError } from './config.ts';
import { createLogger } from './log.ts';
import { Secrets } from './secrets.ts';
import { logSettings, servicesSettings } from './settings.ts';

/** What differs between the processes of one deployment. */
export interface Environment extends Readonly<Record<string, string | undefined>> {
  /** The path of `mcpbus.config.yaml`. */
  readonly MCPBUS_CONFIG?: string;
  /** Holds `ca.crt`, `tls.crt` and `tls.key`. */
  readonly MCPBUS_TLS_DIR?: string;
  /** Where to serve RPCs. Default: `0.0.0.0:7443`. */
  readonly MCPBUS_LISTEN?: string;
  /** The gateway's HTTP address. Default: `0.0.0.0:8080`. */
  readonly MCPBUS_HTTP_LISTEN?: string;
  /** Where to answer `/healthz` and `/readyz`. Default: nowhere. */
  readonly MCPBUS_HEALTH_LISTEN?: string;
  /** A fabric's domain. */
  readonly MCPBUS_DOMAIN?: string;
  /** Tells this replica from the others, and stays the same across its restarts. Default: the host name. */
  readonly MCPBUS_INSTANCE?: string;
  /** This replica's own durable folder, for its spool. */
  readonly MCPBUS_STATE_DIR?: string;
  /** The service's own keys and secrets, a file each; or `MCPBUS_KEY_<NAME>`. No document can name these. */
  readonly MCPBUS_KEYS_DIR?: string;
  /** A fabric's backend secrets, a file each; or `MCPBUS_SECRET_<NAME>`. */
  readonly MCPBUS_SECRETS_DIR?: string;
  readonly DATABASE_URL?: string;
}

/** What every service is given. Any provider can inject it. */
export class ServiceContext {
  readonly config: Config;
  readonly log: Logger;
  readonly peers: Peers;
  readonly keys: Secrets;
  readonly instance: string;
  /** Differs at every start. */
  readonly runId = randomUUID();
  /** Cancelled at shutdown, once requests in flight are answered. Background work ends with it. */
  readonly until = new Cancellation();

  constructor(
    readonly name: string,
    readonly env: Environment,
  ) {
    this.config = Config.load(this.require('MCPBUS_CONFIG'));
    this.instance = env.MCPBUS_INSTANCE ?? hostname();
    const { level } = this.config.get(logSettings);
    this.log = createLogger(level, { service: name, domain: env.MCPBUS_DOMAIN, instance: this.instance });
    this.keys = new Secrets(env.MCPBUS_KEYS_DIR, 'MCPBUS_KEY_', env);
    const addresses = this.config.get(servicesSettings);
    this.peers = new Peers((peer) => addressesOf(peer, addresses), this.require('MCPBUS_TLS_DIR'), this.log);
  }

  require(variable: string): string {
    const value = this.env[variable];
    if (!value) throw new ConfigError(`The ${this.name} service needs the environment variable ${variable}.`);
    return value;
  }

  /** A folder that only this replica uses, and finds again after a restart. */
  stateDir(name: string): string {
    const dir = join(this.require('MCPBUS_STATE_DIR'), name);
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    return dir;
  }
}

function addressesOf({ service, domain }: PeerName, configured: Record<string, string[]>): string[] {
  if (!domain) return configured[service] ?? [`${service}:7443`];
  const patterns = configured[`${service}/${domain}`] ?? configured[service] ?? [`${service}-{domain}:7443`];
  return patterns.map((pattern) => pattern.replaceAll('{domain}', domain));
}
