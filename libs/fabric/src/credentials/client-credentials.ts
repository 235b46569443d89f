import { LRUCache } from 'lru-cache';
import { clientCredentialsGrant } from 'openid-client';
import type { AuthOf } from '#documents';
import { reuseMs } from '#oauth';
import type { Secrets } from '#service';
import type { Credential, CredentialSource } from './credential.ts';
import { describeFailure, oauthClient, scopeOf, targetOf } from './oauth-client.ts';
import { bearerCredential } from './stored.ts';

/** One token for all callers. Those who need a new one at the same time wait for the same request. */
export function clientCredentials(auth: AuthOf<'client-credentials'>, secrets: Secrets): CredentialSource {
  const held = new LRUCache<'token', Credential>({
    max: 1,
    fetchMethod: async (_key, _stale, { options }) => {
      const answer = await clientCredentialsGrant(oauthClient(auth, secrets), {
        ...targetOf(auth),
        ...scopeOf(auth),
      }).catch(describeFailure);
      options.ttl = reuseMs(answer.expires_in);
      return bearerCredential(answer.access_token);
    },
  });
  const current = (): Credential | Promise<Credential> => held.peek('token') ?? held.forceFetch('token');
  return {
    forCall: current,
    forProbe: current,
    refused(credential) {
      if (held.peek('token') === credential) held.delete('token');
      return true;
    },
  };
}
