import { EMPTY, withCatalog } from '#snapshots';

const snapshot = (revision: number, client: string, quarantined: string[] = []) => ({
  revision,
  documentsJson: Buffer.from(JSON.stringify([{ kind: 'Client', name: client, entitlements: [] }])),
  quarantined,
});

test('a revision that changes only the quarantine keeps what has been compiled', () => {
  const first = withCatalog(EMPTY, snapshot(1, 'a'));
  const second = withCatalog(first, snapshot(2, 'a', ['x@1']));
  expect(second.rulebook).toBe(first.rulebook);
  expect([second.revision, [...second.quarantined]]).toEqual([2, ['x@1']]);
  expect([...withCatalog(second, snapshot(3, 'b')).rulebook.catalog.all('Client').keys()]).toEqual(['b']);
});
