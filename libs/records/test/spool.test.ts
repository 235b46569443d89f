import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { Spool, SpoolFullError } from '../src/spool.ts';
import { temporaryFolder } from '../../../test/support/temporary-folder.ts';

let dir, shipped, ledgerIsUp, spools;

function open(maxBytes = 1000) {
  const ship = async (lines) => {
    if (!ledgerIsUp) throw new Error('down');
    shipped.push(...lines.toString().split('\n').slice(0, -1));
  };
  spools.push(new Spool({ dir, maxBytes, ship, log: pino({ level: 'silent' }) }));
  return spools.at(-1);
}

beforeEach(() => {
  [dir, shipped, ledgerIsUp, spools] = [temporaryFolder(), [], false, []];
});

afterEach(async () => {
  for (const spool of spools) await spool.close();
});

test('a record is in a file by the time append resolves', async () => {
  await open().append('{"n":1}');
  expect(readFileSync(join(dir, readdirSync(dir)[0]), 'utf8')).toBe('{"n":1}\n');
});

test('records wait out an outage and a restart, then ship once and in order, without a torn last line', async () => {
  const before = open();
  await Promise.all([before.append('{"n":1}'), before.append('{"n":2}')]);
  await before.close();
  appendFileSync(join(dir, readdirSync(dir)[0]), '{"n":');
  spools = [];

  const after = open();
  await after.append('{"n":3}');
  await after.flush();
  ledgerIsUp = true;
  await after.close();
  expect(shipped).toEqual(['{"n":1}', '{"n":2}', '{"n":3}']);
  expect([readdirSync(dir), after.bytes]).toEqual([[], 0]);
});

test('it is full at its limit, until the ledger has taken the records', async () => {
  const spool = open(10);
  await spool.append('{"n":1}');
  expect(spool.full).toBe(false);
  await spool.append('{"n":2}');
  await spool.flush();
  expect(spool.full).toBe(true);
  ledgerIsUp = true;
  await spool.flush();
  expect(spool.full).toBe(false);
});

test('a disk that fails makes it full, and loses nothing once it works again', async () => {
  const spool = open();
  rmSync(dir, { recursive: true });
  await expect(spool.append('{"n":1}')).rejects.toThrow(SpoolFullError);
  expect(spool.full).toBe(true);
  mkdirSync(dir);
  ledgerIsUp = true;
  await spool.close();
  expect([shipped, spool.full]).toEqual([['{"n":1}'], false]);
});
