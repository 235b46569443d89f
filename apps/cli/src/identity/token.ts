import { type GlobalOptions, UsageError } from '../command.ts';
import { DataFolder } from '../data-folder.ts';
import { tokenMinter } from '../dev/identity-provider/mint.ts';
import { print, printJson } from '../output.ts';

export async function printToken(
  client: string,
  options: GlobalOptions & { user?: string; scope?: string[] },
): Promise<void> {
  const { user, group: groups, scope: scopes, json } = options;
  if (!client || user === '') throw new UsageError('The name of a client or a user cannot be empty.');
  if (groups?.length && !user) throw new UsageError('Groups belong to a user: give --user too.');
  const mint = await tokenMinter(new DataFolder().root);
  const token = await mint.agent(client, { user, groups, scopes });
  if (json) printJson({ token });
  else print(token);
}
