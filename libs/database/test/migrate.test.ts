import { pathToFileURL } from 'node:url';
import { pino } from 'pino';
import { type Postgres, startTestPostgres } from '../../../test/support/postgres.ts';
import { temporaryFolder } from '../../../test/support/temporary-folder.ts';
import { openDatabase } from '../src/index.ts';

const FIRST = 'CREATE TABLE notes (id int);\n';
const SECOND = 'ALTER TABLE notes ADD COLUMN body text;\n';
let postgres: Postgres;

beforeAll(async () => (postgres = await startTestPostgres()));
afterAll(() => postgres.stop());

/** Starts a build with these migrations, and gives the columns that it finds. */
async function start(schema: string, ...migrations: string[]): Promise<string[]> {
  const folder = temporaryFolder(Object.fromEntries(migrations.map((sql, at) => [`${at + 1}/migration.sql`, sql])));
  const context = { require: () => postgres.url, log: pino({ level: 'silent' }) };
  const { pool } = await openDatabase(context, { schema, migrations: pathToFileURL(`${folder}/`) });
  const { fields } = await pool.query('TABLE notes').finally(() => pool.end());
  return fields.map(({ name }) => name);
}

test('a newer build adds its migration, and an older one still starts', async () => {
  expect(await start('upgraded', FIRST)).toEqual(['id']);
  expect(await start('upgraded', FIRST, SECOND)).toEqual(['id', 'body']);
  expect(await start('upgraded', FIRST.replace('\n', '\r\n'))).toEqual(['id', 'body']);
});

test('a build whose migration was edited does not start', async () => {
  await start('edited', FIRST);
  await expect(start('edited', FIRST + SECOND)).rejects.toThrow('migration 1 differs');
});
