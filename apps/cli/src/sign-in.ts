import { userInfo } from 'node:os';
import type { Session } from './api.ts';
import { type GlobalOptions, UsageError } from './command.ts';
import { DataFolder, findRunningStack } from './data-folder.ts';
import { tokenMinter } from './dev/identity-provider/mint.ts';

/** Finds the bus that a command is for, and an operator's token: a deployment if MCPBUS_URL is set, else the dev stack. */
export async function signIn({ as, group }: Pick<GlobalOptions, 'as' | 'group'>): Promise<Session> {
  const { MCPBUS_URL, MCPBUS_TOKEN } = process.env;
  if (MCPBUS_URL) {
    if (as || group?.length) throw new UsageError('--as and --group work on a dev stack alone, and MCPBUS_URL is set.');
    if (!MCPBUS_TOKEN) throw new Error(`Set MCPBUS_TOKEN to an operator's token for ${MCPBUS_URL}.`);
    return { url: MCPBUS_URL, token: MCPBUS_TOKEN };
  }
  const data = new DataFolder();
  const { url } = await findRunningStack(data);
  const mint = await tokenMinter(data.root);
  return { url, token: await mint.operator(as ?? userInfo().username, { groups: group }) };
}
