import { generateKeyPairSync, hash } from 'node:crypto';
import * as fc from 'fast-check';
import { AuditService } from '#proto/ledger/v1/audit';
import { ReportService } from '#proto/ledger/v1/reports';
import { ChainVerifier, newId } from '#records';
import { eventually } from '../../../test/support/eventually.ts';
import { answered, type Harness, operator, startLedgers } from './harness.ts';

let ledger: Harness;
beforeAll(async () => void (ledger = await startLedgers({ ledger: { retention: '30d' } }, 2)));
afterAll(() => ledger.stop());

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();
const decisionsOf = (records: any[]) => records.map(({ decision }): string => decision);

describe('appending', () => {
  test('no character of an export can change unnoticed', async () => {
    await ledger.append(answered());
    const text = (await ledger.lines('export')).join('\n');
    const keys = [await ledger.publicKey()];
    const verify = (changed: string) => {
      const verifier = new ChainVerifier(keys);
      for (const line of changed.split('\n')) verifier.add(line);
      return verifier.finish();
    };
    expect(verify(text).records).toBe(2);
    for (let at = 0; at < text.length; at++) {
      expect(() => verify(text.slice(0, at) + (text[at] === 'A' ? 'B' : 'A') + text.slice(at + 1))).toThrow(/^line \d/);
    }
  });

  test('a file sent again, and a line that comes twice, are stored once, also in a race', async () => {
    const [first, second] = [answered({ client: 'twice' }), answered({ client: 'twice' })];
    await Promise.all([ledger.append(first, first, second), ledger.append(second), ledger.append(first, second)]);
    expect(decisionsOf(await ledger.query({ client: 'twice' })).sort()).toEqual(decisionsOf([first, second]).sort());
  });

  test('a bad line blocks nothing, and is kept as text', async () => {
    const bad = [
      '{"kind":"call","deci',
      'null',
      JSON.stringify(answered({ time: 'noon' })),
      JSON.stringify(answered({ seq: 1 })),
    ];
    const lines = [answered({ client: 'mixed' }), ...bad, answered({ client: 'mixed' })];
    await ledger.append(...lines);
    await ledger.append(...lines);
    expect(await ledger.query({ client: 'mixed' })).toHaveLength(2);
    expect((await ledger.query({ action: 'record.unreadable' })).map((record) => record.arguments).reverse()).toEqual(
      bad,
    );
  });

  test('NULs, lone surrogates, long names and long numbers come back as they were', async () => {
    const odd = 'a\u0000\ud800\u2028"\\';
    const record = answered({ client: odd, user: odd + newId().repeat(400), arguments: { [odd]: odd, n: 'DIGITS' } });
    await ledger.append(JSON.stringify(record).replace('"DIGITS"', '12345678901234567890.123456789'));
    const [line] = await ledger.lines('query', { filter: { decision: record.decision } });
    expect(line).toContain('"n":12345678901234567890.123456789');
    expect(JSON.parse(line!)).toMatchObject({ client: odd, user: record.user, arguments: { [odd]: odd } });
  });
});

describe('searching', () => {
  const choices = {
    client: ['c1', 'c2', 'c3'],
    user: ['u1', 'u2'],
    capability: ['k1', 'k2'],
    outcome: ['allow', 'deny'],
    domain: ['sales', 'support'],
    correlation: ['j1', 'j2', 'j3'],
  };
  const fields = Object.fromEntries(
    Object.entries(choices).map(([name, values]) => [name, fc.constantFrom(...values)]),
  );
  const time = fc
    .integer({ min: 0, max: 9 })
    .map((step) => new Date(Date.now() - (Date.now() % 1e7) - step * 1000).toISOString());
  let records: any[];

  beforeAll(async () => {
    records = (await fc.sample(fc.record({ ...fields, time }), { seed: 1, numRuns: 800 })).map((one) =>
      answered({ ...one, backend: 'found' }),
    );
    await ledger.append(...records.slice(0, 520));
    for (const record of records.slice(520)) await ledger.append(record);
  });

  test('any filter finds exactly the matching records, on pages of any size, in both directions', async () => {
    const filters = fc.record({ ...fields, since: time, until: time }, { requiredKeys: [] });
    const property = fc.asyncProperty(filters, fc.integer({ min: 20, max: 400 }), async (filter: any, pageSize) => {
      const { since = '', until = 'z', ...equal } = filter;
      const expected = records.filter(
        (one) =>
          one.time >= since && one.time < until && Object.entries(equal).every(([name, value]) => one[name] === value),
      );
      const request = { filter: { ...filter, backend: 'found' }, pageSize };
      const found = async (method: any) =>
        decisionsOf((await ledger.lines(method, request)).map((line) => JSON.parse(line)));
      expect(await found('export')).toEqual(decisionsOf(expected));
      expect(await found('query')).toEqual(decisionsOf(expected).reverse());
    });
    await fc.assert(property, { seed: 2, numRuns: 15, examples: [[{}, 130]] });
  });

  test('an auditor of one domain sees no other, and cannot export the chain', async () => {
    const local = operator('sam', [], 'sales');
    expect(new Set((await ledger.query({}, local)).map(({ domain }) => domain))).toEqual(new Set(['sales']));
    const other = records.find(({ domain }) => domain === 'support');
    expect(await ledger.query({ decision: other.decision }, local)).toEqual([]);
    await expect(ledger.lines('export', {}, local)).rejects.toThrow('every domain');
  });

  test('a time or page token that makes no sense is named', async () => {
    await expect(ledger.query({ since: 'yesterday' })).rejects.toThrow('"since" must be a time');
    await expect(ledger.audit.query({ pageToken: 'x' }, operator('aud'))).rejects.toThrow('page token');
  });

  test('traffic tells calls with no answer from errors that a backend answered with', async () => {
    const endings = [{ outcome: 'unknown' }, { outcome: 'unavailable' }, { isError: true }, {}];
    await ledger.append(...endings.map((ending) => answered({ backend: 'shaky', ...ending })));
    const { rows } = await ledger.gateway.client(ReportService).getOverview({ name: 'shaky' }, operator('aud'));
    expect(rows).toMatchObject([{ calls: 4, errors: 3, unanswered: 2, meanMs: 3, p99Ms: 5 }]);
  });

  test('the registry learns who called a capability lately', async () => {
    const { callers } = await ledger.registry
      .client(AuditService)
      .listCallers({ capabilities: ['k1'], since: daysAgo(1) });
    const allowed = (name: string) =>
      records.filter((one) => one.client === name && one.capability === 'k1' && one.outcome === 'allow');
    expect(callers.map(({ client, calls }) => [client, calls])).toEqual(
      choices.client.map((name) => [name, allowed(name).length]),
    );
  });
});

describe('verifying', () => {
  let trail: string[];
  let at: number;
  beforeAll(async () => {
    await ledger.append(...['one', 'two', 'three'].map((word) => answered({ client: 'honest', arguments: { word } })));
    trail = await ledger.lines('export', { pageSize: 200 });
    at = trail.findIndex((line) => line.includes('"word":"two"'));
  });
  const edited = (edit: (line: string) => string, index = at) => trail.with(index, edit(trail.at(index)!));

  test('an export verifies, also with a byte order mark and CRLF, and records who took it', async () => {
    const saved = trail.map((line, index) => `${index === 0 ? '\ufeff' : ''}${line}\r`);
    expect(await ledger.verify([...saved, ''])).toMatchObject({ records: trail.length });
    expect(JSON.parse(trail.at(-1)!)).toMatchObject({ action: 'audit.export', operator: 'aud' });
  });

  test.each<[string, () => string[], string]>([
    ['an edited member', () => edited((line) => line.replace('honest', 'forged')), 'was changed'],
    ['an edited argument', () => edited((line) => line.replace('"two"', '"ten"')), 'arguments or facts'],
    ['an added member', () => edited((line) => line.replace(/}$/, ',"client":"forged"}')), 'changed'],
    [
      'erasure without retention',
      () => edited((line) => line.replace(/,"salt".*/, ',"erased":true}')),
      'not by retention',
    ],
    ['a removed record', () => trail.toSpliced(at, 1), 'removed, added or moved'],
    ['two records swapped', () => trail.toSpliced(at, 2, trail[at + 1]!, trail[at]!), 'removed, added or moved'],
    ['a record twice', () => trail.toSpliced(at, 0, trail[at - 1]!), 'removed, added or moved'],
    ['a cut end', () => trail.slice(0, at + 1), 'cut short'],
  ])('%s fails, and the line is named', async (_, tampered, problem) => {
    await expect(ledger.verify(tampered())).rejects.toThrow(new RegExp(`^line ${at + 1}: .*${problem}`));
  });

  test('a forger who computes the hashes again lacks the key', async () => {
    let previous = JSON.parse(trail[at - 1]!).hash;
    const rehashed = edited((line) => line.replace('honest', 'forged')).map((line, index) => {
      if (index < at) return line;
      const { hash: old } = JSON.parse(line);
      previous = hash('sha256', previous + line.slice(0, line.indexOf(`,"hash":"${old}"`)), 'base64url');
      return line.replaceAll(old, previous);
    });
    await expect(ledger.verify(rehashed)).rejects.toThrow(`records ${at} to ${at + 2} are not signed by this key`);
  });

  test('another key verifies nothing', () => {
    const verifier = new ChainVerifier([generateKeyPairSync('ed25519').publicKey]);
    expect(() => trail.forEach((line) => verifier.add(line))).toThrow('not signed by this key');
  });

  test('a checkpoint kept elsewhere shows a database that was put back', async () => {
    await ledger.append(answered());
    const kept = JSON.parse((await ledger.audit.getCheckpoint({}, operator('aud'))).checkpointJson);
    await expect(ledger.verify(trail, kept)).rejects.toThrow(`had reached record ${kept.seq}`);
    await ledger.verify(undefined, kept);
    await ledger.sql.query('DELETE FROM blocks WHERE first_seq >= $1', [kept.seq]);
    await expect(ledger.verify(undefined, kept)).rejects.toThrow('the trail was rewritten');
  });

  test('retention erases arguments, facts and their digests, and the chain stays whole', async () => {
    const contents = { arguments: { iban: 'secret' }, argumentsDigest: 'secret', facts: { total: 'secret' } };
    const old = answered({ time: daysAgo(31), ...contents });
    const recent = answered({ time: daysAgo(29) });
    await ledger.append(old);
    await ledger.append(recent);
    await eventually(async () => (await ledger.query({ decision: old.decision }))[0].erased === true);
    const exported = await ledger.lines('export');
    expect(exported.join()).not.toContain('secret');
    expect(await ledger.query({ decision: recent.decision })).toMatchObject([{ arguments: recent.arguments }]);
    expect(await ledger.verify(exported)).toMatchObject({ erased: 1 });
  });
});
