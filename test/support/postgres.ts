import { join } from 'node:path';
import { startPostgres, type Postgres } from '../../apps/cli/src/dev/postgres.ts';
import { temporaryFolder } from './temporary-folder.ts';

export type { Postgres };

/** Starts a real, empty PostgreSQL. Call `stop()` in `afterAll`. */
export function startTestPostgres(): Promise<Postgres> {
  return startPostgres(join(temporaryFolder(), 'postgres'), { fsync: 'off' });
}
