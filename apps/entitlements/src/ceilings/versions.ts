import type { Store } from '../store.ts';

/**
 * The version of each client's ceiling at a revision, given the digest of each: the stored one if the ceiling is as it
 * was, or else the next, which is stored. Replicas that are at the same revision get the same answer.
 */
export function versionCeilings(
  store: Store,
  revision: number,
  digests: ReadonlyMap<string, string>,
): Promise<Record<string, number>> {
  return store.inTurn('ceilings', async (transaction) => {
    const rows = await transaction.$queryRaw<{ client: string; version: number; digest: string }[]>`
      SELECT DISTINCT ON (client) client, version, digest FROM ceilings
      WHERE revision <= ${revision} ORDER BY client DESC, revision DESC`;
    const stored = new Map(rows.map((row) => [row.client, row]));
    const changed = [...digests]
      .filter(([client, digest]) => stored.get(client)?.digest !== digest)
      .map(([client, digest]) => ({ client, digest, revision, version: (stored.get(client)?.version ?? 0) + 1 }));
    await transaction.ceiling.createMany({ data: changed, skipDuplicates: true });
    return Object.fromEntries([...rows, ...changed].map(({ client, version }) => [client, version]));
  });
}
