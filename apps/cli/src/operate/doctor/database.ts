import { Client } from 'pg';
import { clockOf, failed, type Finding, ok, orFailed, warning } from './finding.ts';

const CHECK = 'database';
const STATE = `
  SELECT clock_timestamp() AS now, pg_is_in_recovery() AS "isStandby", current_setting('server_version') AS version,
    current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off' AS "isDurable",
    current_setting('synchronous_standby_names') <> '' AND current_setting('synchronous_commit') <> 'local' AS "isReplicated"`;

interface State {
  now: Date;
  version: string;
  isStandby: boolean;
  isDurable: boolean;
  isReplicated: boolean;
}

export function checkDatabase(url: string): Promise<Finding[]> {
  return examine(url).catch(
    orFailed(CHECK, 'Check DATABASE_URL and the egress rules, and that "mcpbus migrate" has run.'),
  );
}

async function examine(connectionString: string): Promise<Finding[]> {
  const client = new Client({ connectionString, connectionTimeoutMillis: 10_000, query_timeout: 10_000 });
  await client.connect();
  const askedAtMs = Date.now();
  const state = (await client.query<State>(STATE).finally(() => client.end())).rows[0]!;
  return [verdictOn(state), clockOf('the database', state.now.getTime(), askedAtMs)];
}

function verdictOn({ version, isStandby, isDurable, isReplicated }: State): Finding {
  if (isStandby) return failed(CHECK, 'is a standby, and takes no writes', 'Point DATABASE_URL at the primary.');
  if (!isDurable) return failed(CHECK, 'can lose what it has confirmed', 'Turn on fsync and synchronous_commit.');
  if (isReplicated) return ok(CHECK, `PostgreSQL ${version}, with a synchronous standby`);
  const fix = 'Set synchronous_standby_names, unless your provider replicates its storage synchronously.';
  return warning(CHECK, 'has no synchronous standby, so a failover can lose revocations and repeat writes', fix);
}
