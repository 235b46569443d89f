import { request } from 'undici';

export const POST_TIMEOUT_MS = 10_000;

/** Resolves to the status. A redirect is not followed. */
export async function postJson(url: string, body: string, headers: Record<string, string>): Promise<number> {
  const response = await request(url, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json' },
    body,
    signal: AbortSignal.timeout(POST_TIMEOUT_MS),
  });
  await response.body.dump();
  return response.statusCode;
}
