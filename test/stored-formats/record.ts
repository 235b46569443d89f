import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'pg';
import { Browser } from '../support/browser.ts';
import { eventually } from '../support/eventually.ts';
import { startTestPostgres } from '../support/postgres.ts';
import type { Stack } from '../support/stack.ts';
import { temporaryFolder, writeFiles } from '../support/temporary-folder.ts';
import { busOn, SPOOL_FILE, spoolOf, startBank } from './bus.ts';

const SCHEMAS = ['registry', 'entitlements', 'ledger', 'orchestrator', 'fabric_finance'];

/** Runs a bus on the folder's `documents.yaml`, and writes beside it all that the bus has stored. Needs `pg_dump`. */
export async function record(folder: string): Promise<void> {
  const [postgres, bank] = [await startTestPostgres(), await startBank()];
  const stack = busOn(folder, bank, postgres.url);
  try {
    await stack.start();
    await leaveOneOfEverything(stack);
    writeFiles(folder, {
      'audit.jsonl': await output(stack, 'audit export'),
      'audit.pem': await output(stack, 'audit key'),
      ...Object.fromEntries(SCHEMAS.map((schema) => [`database/${schema}.sql`, dump(postgres.url, schema)])),
      [`spool/${SPOOL_FILE}`]: await spooledRead(stack),
    });
  } finally {
    await stack.stop();
    await Promise.all([postgres.stop(), bank.stop()]);
  }
}

async function leaveOneOfEverything(stack: Stack): Promise<void> {
  const payer = stack.agent('payer', { user: 'ann' });
  await payer.call('bank_pay', { invoice: 'paid', amount: 60.1 });
  await payer.call('bank_pay', { invoice: 'waiting', amount: 500 });

  const browser = new Browser(stack);
  const consent = await browser.open((await payer.call('drive_files')).decision.url);
  await browser.follow(await browser.signIn(consent, { name: 'ann' }));

  const team = temporaryFolder({ 'team.yaml': '{ kind: Client, name: newcomer, entitlements: [reading] }' });
  await output(stack, `apply ${team} --source team --as alice`);
  await output(stack, 'revoke client stolen --as olga');
  await output(stack, 'journeys start reminder --subject C-1 --as olga');
  await eventually(async () => (await output(stack, 'journeys list')).includes('handoff'));
}

async function output(stack: Stack, command: string): Promise<string> {
  const { status, stdout, stderr } = await stack.cli('--as', 'olga', ...command.split(' '));
  if (status !== 0) throw new Error(`${command}: ${stderr}`);
  return stdout;
}

/** Plain SQL that any client can run: no comments, and no commands of `psql`. */
function dump(url: string, schema: string): string {
  const sql = execFileSync('pg_dump', ['--inserts', '--no-owner', '--no-privileges', `--schema=${schema}`, url]);
  return sql.toString().replace(/^(--.*|\\(un)?restrict .*|SET .*|)\n/gm, '');
}

/** While its table is locked the ledger takes nothing, so the record stays on disk. */
async function spooledRead(stack: Stack): Promise<Buffer> {
  const database = new Client(stack.databaseUrl);
  await database.connect();
  try {
    await database.query('BEGIN; LOCK TABLE ledger.blocks');
    await stack.agent('reader').call('bank_balance', {}, { meta: { 'mcpbus/correlationId': 'spooled' } });
    return readFileSync(join(spoolOf(stack), readdirSync(spoolOf(stack)).sort().at(-1)!));
  } finally {
    await database.end();
  }
}
