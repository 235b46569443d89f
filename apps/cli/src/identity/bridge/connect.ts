import { createInterface } from 'node:readline';
import { UsageError } from '../../command.ts';
import { DataFolder, findRunningStack } from '../../data-folder.ts';
import { tokenMinter } from '../../dev/identity-provider/mint.ts';
import { checkedUrl } from '../provider.ts';
import { Bridge } from './bridge.ts';
import { type ConnectOptions, tokensFor, type TokenSource } from './tokens.ts';

export async function connect(client: string, options: ConnectOptions): Promise<void> {
  const { endpoint, tokens } = await busFor(client, options);
  const bridge = new Bridge(endpoint, tokens, (line) => process.stdout.write(`${line}\n`));
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    if (line.trim()) bridge.send(line);
  }
  await bridge.close();
}

async function busFor(client: string, options: ConnectOptions): Promise<{ endpoint: string; tokens: TokenSource }> {
  const { MCPBUS_URL } = process.env;
  const { domain, user, group: groups, scope: scopes } = options;
  const path = domain ? `/mcp/${encodeURIComponent(domain)}` : '/mcp';
  if (MCPBUS_URL) {
    if (user || groups?.length)
      throw new UsageError('--user and --group work on a dev stack alone, and MCPBUS_URL is set.');
    const endpoint = checkedUrl(MCPBUS_URL, 'MCPBUS_URL') + path;
    return { endpoint, tokens: tokensFor(endpoint, client, options) };
  }
  const data = new DataFolder();
  const { url } = await findRunningStack(data);
  const mint = await tokenMinter(data.root);
  let token: string | undefined;
  const tokens: TokenSource = async (refused) =>
    token && token !== refused ? token : (token = await mint.agent(client, { user, groups, scopes }));
  return { endpoint: url + path, tokens };
}
