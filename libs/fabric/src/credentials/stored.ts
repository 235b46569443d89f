import type { AuthOf } from '#documents';
import type { Secrets } from '#service';
import type { Credential, CredentialSource } from './credential.ts';

type StoredAuth = AuthOf<'bearer' | 'api-key' | 'basic' | 'certificate'>;

export function bearerCredential(token: string, partition = ''): Credential {
  return { headers: { authorization: `Bearer ${token}` }, partition, secrets: [token] };
}

/** A credential that is kept in the domain's secrets. It is made again when one of them is rotated. */
export function storedCredential(auth: StoredAuth, secrets: Secrets): CredentialSource {
  const names = auth.type === 'certificate' ? [auth.key, auth.certificate, auth.ca] : [auth.secret];
  let made: { from: (string | undefined)[]; credential: Credential } | undefined;
  const current = (): Credential => {
    const from = names.map((name) => name && secrets.get(name));
    if (!made?.from.every((value, at) => value === from[at])) made = { from, credential: credentialOf(auth, from) };
    return made.credential;
  };
  return { forCall: current, forProbe: current, refused: (credential) => current() !== credential };
}

function credentialOf(auth: StoredAuth, [secret = '', cert, ca]: (string | undefined)[]): Credential {
  switch (auth.type) {
    case 'bearer':
      return bearerCredential(secret);
    case 'api-key':
      return { headers: { [auth.header.toLowerCase()]: secret }, partition: '', secrets: [secret] };
    case 'basic': {
      const encoded = Buffer.from(`${auth.username}:${secret}`).toString('base64');
      const login = { username: auth.username, password: secret };
      return { headers: { authorization: `Basic ${encoded}` }, login, partition: '', secrets: [encoded, secret] };
    }
    case 'certificate':
      return { headers: {}, tls: { cert, key: secret, ca }, partition: '', secrets: [] };
  }
}
