import { cpSync, globSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'pg';
import { runCli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import type { MockBackend } from '../support/mock-backend.ts';
import { type Postgres, startTestPostgres } from '../support/postgres.ts';
import type { Stack } from '../support/stack.ts';
import { busOn, FABRIC_KEY, FIXTURES, spoolOf, startBank } from './bus.ts';
import { record } from './record.ts';

if (process.env.MCPBUS_RECORD) await record(join(FIXTURES, process.env.MCPBUS_RECORD));

describe.each(readdirSync(FIXTURES))('what version %s stored', (version) => {
  const folder = join(FIXTURES, version);
  let postgres: Postgres;
  let database: Client;
  let bank: MockBackend;
  let stack: Stack;
  let oldKeyId: string;

  const cli = async (command: string) => (await stack.cli(...command.split(' '), '--json')).json;
  const pay = (invoice: string, amount: number) =>
    stack.agent('payer', { user: 'ann' }).call('bank_pay', { invoice, amount });
  const keyId = async () => (await database.query('SELECT key_id FROM fabric_finance.connections')).rows[0].key_id;

  beforeAll(async () => {
    [postgres, bank] = [await startTestPostgres(), await startBank()];
    database = new Client(postgres.url);
    await database.connect();
    for (const file of globSync(join(folder, 'database/*.sql'))) await database.query(readFileSync(file, 'utf8'));
    oldKeyId = await keyId();

    stack = busOn(folder, bank, postgres.url, ['a-newer-key-of-at-least-32-characters', FABRIC_KEY]);
    cpSync(join(folder, 'spool'), spoolOf(stack), { recursive: true });
    await stack.start();
    await cli('reopen --confirm');
    await eventually(async () => (await stack.agent('reader').call('bank_balance')).outcome === 'allow');
  });
  afterAll(async () => {
    await Promise.all([stack?.stop(), database.end()]);
    await Promise.all([postgres.stop(), bank.stop()]);
  });

  test('the export verifies, with no bus', async () => {
    const { json } = await runCli(['audit', 'verify', 'audit.jsonl', '--key', 'audit.pem', '--json'], { cwd: folder });
    expect(json).toMatchObject([{ verified: true }]);
  });

  test('the trail goes on from its last record, and takes what was spooled', async () => {
    await eventually(async () => (await cli('audit query --correlation spooled')).length === 1);
    expect(await cli(`audit verify --key ${join(folder, 'audit.pem')}`)).toMatchObject([{ verified: true }]);
    expect(await cli('audit query --capability bank.pay --outcome approval_required')).toMatchObject([
      { user: 'ann', arguments: { invoice: 'waiting', amount: 500 } },
    ]);
  });

  test('a write is not made again, and its charge still counts', async () => {
    const { decision, result } = await pay('paid', 60.1);
    expect([decision.replayed, result.structuredContent.received]).toEqual([true, expect.stringContaining('60.1')]);
    expect([(await pay('over', 40)).outcome, (await pay('within', 39.9)).outcome]).toEqual(['deny', 'allow']);
  });

  test('a request for approval can be read', async () => {
    const [{ id }] = await cli('approvals list --all');
    expect(await cli(`approvals show ${id}`)).toMatchObject([{ arguments: { invoice: 'waiting', amount: 500 } }]);
  });

  test('a revocation holds', async () => {
    expect((await stack.agent('stolen').call('bank_balance')).status).toBe(403);
  });

  test('a change that waited can be approved', async () => {
    const [{ id }] = await cli('changes list --awaiting');
    // The backend's address has moved, so the first approval only has the report worked out again.
    await cli(`changes approve ${id} --as bob`);
    await cli(`changes approve ${id} --as bob`);
    await eventually(async () => (await stack.agent('newcomer').call('bank_balance')).outcome === 'allow');
  });

  test('a journey that waited runs to its end', async () => {
    const [{ id }] = await cli('journeys list');
    await cli(`journeys resume ${id}`);
    await eventually(async () => (await cli(`journeys show ${id}`))[0].status === 'completed');
  });

  test("a user's token is decrypted, and encrypted with a newer key", async () => {
    await eventually(async () => (await keyId()) !== oldKeyId);
  });
});
