import { clockOf, failed, type Finding, ok, orFailed } from './finding.ts';

export async function fetchJson<Body>(url: string, whose: string): Promise<{ body: Body; clock: Finding[] }> {
  const askedAtMs = Date.now();
  const response = await fetch(url, { redirect: 'error', signal: AbortSignal.timeout(10_000) });
  if (!response.ok) throw new Error(`${url} answered with HTTP ${response.status}`);
  const date = response.headers.get('date');
  return { clock: date ? [clockOf(whose, Date.parse(date), askedAtMs)] : [], body: (await response.json()) as Body };
}

export function checkIssuer(issuer: string): Promise<Finding[]> {
  const check = `issuer ${issuer}`;
  const discover = (name: string) =>
    fetchJson<{ issuer: string; jwks_uri: string }>(`${issuer.replace(/\/$/, '')}/.well-known/${name}`, issuer);

  async function examine(): Promise<Finding[]> {
    const { body, clock } = await discover('openid-configuration').catch(() => discover('oauth-authorization-server'));
    if (body.issuer !== issuer)
      return [failed(check, `calls itself ${body.issuer}`, 'Write exactly that under identity.issuers.')];
    const { keys } = (await fetchJson<{ keys?: unknown[] }>(body.jwks_uri, issuer)).body;
    if (!keys?.length) return [failed(check, 'publishes no signing key', 'Give the provider an RSA or EC key.')];
    return [ok(check, `publishes ${keys.length} signing ${keys.length === 1 ? 'key' : 'keys'}`), ...clock];
  }
  return examine().catch(
    orFailed(check, "Check its address, the gateway's egress rules, and that its certificate is trusted."),
  );
}
