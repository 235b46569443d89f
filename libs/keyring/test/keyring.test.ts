import { Keyring } from '../src/index.ts';

const [OLD, NEW] = ['o'.repeat(32), 'n'.repeat(32)];
const ringOf = (lines: string) => new Keyring({ get: () => lines }, 'test-key');

test('what an older line sealed opens until that line is removed', async () => {
  const sealed = await ringOf(OLD).seal('tokens', { a: 1 });
  expect(await ringOf(`${NEW}\r\n${OLD}\r\n`).open('tokens', sealed)).toEqual({ a: 1 });
  expect(await ringOf(NEW).open('tokens', sealed)).toBeUndefined();
  expect(await ringOf(NEW).open('tokens', await ringOf(`${NEW}\n${OLD}`).seal('tokens', { a: 2 }))).toEqual({ a: 2 });
});

test('nothing opens for another purpose, altered, late or from nonsense', async () => {
  const ring = ringOf(OLD);
  const parts = (await ring.seal('ticket', { user: 'ana' })).split('.');
  expect(await ring.open('session', parts.join('.'))).toBeUndefined();
  expect(await ring.open('ticket', parts.with(3, `AAAA${parts[3]!.slice(4)}`).join('.'))).toBeUndefined();
  expect(await ring.open('ticket', await ring.seal('ticket', {}, -1))).toBeUndefined();
  for (const nonsense of ['', 'a.b.c.d.e', '....']) expect(await ring.open('ticket', nonsense)).toBeUndefined();
});

test('a short key is refused by name', () => {
  expect(() => ringOf('password').derive('tokens')).toThrow('test-key must be at least 32');
});
