import { Catalog, type Document } from '#documents';
import type { DataFolder } from '../data-folder.ts';
import { tokenMinter } from './identity-provider/mint.ts';
import { writePrivately } from './keys.ts';

/** Gives the orchestrator the secret of each client that a Journey or an Agent runs as, and of no other. */
export async function shareClientSecrets(data: DataFolder, documents: readonly Document[]): Promise<void> {
  const runners = documents.filter((document) => document.kind === 'Journey' || document.kind === 'Agent');
  if (runners.length === 0) return;
  const [catalog, minter] = [new Catalog(documents), await tokenMinter(data.root)];
  for (const { client } of runners) {
    const clientId = catalog.get('Client', client)?.clientId?.[0] ?? client;
    writePrivately(data.keys('orchestrator'), `client-${client}`, minter.clientSecret(clientId));
  }
}
