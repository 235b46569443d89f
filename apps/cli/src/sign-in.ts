import type { Session } from './api.ts';
import { UsageError, type GlobalOptions } from './command.ts';

/** Finds the bus, and an operator's token for it. */
export async function signIn(_options: GlobalOptions): Promise<Session> {
  const { MCPBUS_URL: url, MCPBUS_TOKEN: token } = process.env;
  if (!url || !token) throw new UsageError('Set MCPBUS_URL and MCPBUS_TOKEN.');
  return { url, token };
}
