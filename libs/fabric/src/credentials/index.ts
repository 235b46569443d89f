import { Injectable, Module } from '@nestjs/common';
import type { Auth, Backend } from '#documents';
import { Secrets, ServiceContext } from '#service';
import { clientCredentials } from './client-credentials.ts';
import { type CredentialSource, NO_CREDENTIAL } from './credential.ts';
import { exchangedToken } from './exchanged.ts';
import { storedCredential } from './stored.ts';

export const credentialKeys: string[] = [];

const NONE: CredentialSource = { forCall: () => NO_CREDENTIAL, forProbe: () => NO_CREDENTIAL, refused: () => false };

/** Turns the `auth` of a Backend into what that backend is shown. */
@Injectable()
export class Credentials {
  readonly #secrets: Secrets;

  constructor({ env }: ServiceContext) {
    this.#secrets = new Secrets(env.MCPBUS_SECRETS_DIR, 'MCPBUS_SECRET_', env);
  }

  open(backend: Backend): CredentialSource {
    return backend.auth ? this.#sourceOf(backend.auth) : NONE;
  }

  #sourceOf(auth: Auth): CredentialSource {
    switch (auth.type) {
      case 'bearer':
      case 'api-key':
      case 'basic':
      case 'certificate':
        return storedCredential(auth, this.#secrets);
      case 'client-credentials':
        return clientCredentials(auth, this.#secrets);
      case 'exchange':
        return exchangedToken(auth.discovery && this.#sourceOf(auth.discovery));
    }
  }
}

@Module({ providers: [Credentials], exports: [Credentials] })
export class CredentialsModule {}
