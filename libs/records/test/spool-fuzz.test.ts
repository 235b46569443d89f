import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { pino } from 'pino';
import { temporaryFolder } from '../../../test/support/temporary-folder.ts';
import { Spool } from '../src/spool.ts';

const step = fc.oneof(
  fc.record({ append: fc.array(fc.string({ unit: 'binary' }), { minLength: 1, maxLength: 4 }) }),
  fc.record({ ledger: fc.constantFrom('up', 'down', 'takes and does not answer') }),
  fc.record({ crashAfterBytes: fc.nat(12) }),
);

test('through any run of outages and crashes, the ledger gets every record whole and in order', async () => {
  const property = fc.asyncProperty(fc.array(step, { maxLength: 20, size: 'max' }), async (steps) => {
    const [dir, appended, received] = [temporaryFolder(), [], new Set()];
    let ledger = 'down';
    const ship = async (lines: Buffer) => {
      if (ledger !== 'down') for (const line of lines.toString().split('\n').slice(0, -1)) received.add(line);
      if (ledger !== 'up') throw new Error(ledger);
    };
    const open = () => new Spool({ dir, maxBytes: 2 ** 20, ship, log: pino({ level: 'silent' }) });

    let spool = open();
    for (const one of steps) {
      if ('append' in one) {
        const lines = one.append.map((text, at) => JSON.stringify({ n: appended.length + at, text }));
        appended.push(...lines);
        await Promise.all(lines.map((line) => spool.append(line)));
      } else if ('ledger' in one) {
        ({ ledger } = one);
        await spool.flush();
      } else {
        // With the ledger away, closing leaves the files as a kill would, but for the write that it cuts short.
        ledger = 'down';
        await spool.close();
        const last = readdirSync(dir).sort().at(-1);
        if (last) appendFileSync(join(dir, last), Buffer.from('{"text":"€€€"}').subarray(0, one.crashAfterBytes));
        spool = open();
      }
    }
    ledger = 'up';
    await spool.close();
    expect([...received]).toEqual(appended);
    expect([readdirSync(dir), spool.bytes]).toEqual([[], 0]);
  });
  await fc.assert(property, { seed: 10, numRuns: 150 });
});
