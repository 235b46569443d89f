import { Module, type OnModuleDestroy } from '@nestjs/common';
import type { Auth, Backend } from '#documents';
import { Keyring } from '#keyring';
import {
  type BeginConsentRequest,
  type Connection,
  CredentialService,
  type FinishConsentRequest,
  type ListConnectionsRequest,
} from '#proto/fabric/v1/credentials';
import { Secrets, Serves, ServiceContext, urlSettings } from '#service';
import { clientCredentials } from './client-credentials.ts';
import { type CredentialSource, NO_CREDENTIAL } from './credential.ts';
import { exchangedToken } from './exchanged.ts';
import { Connections } from './per-user/connections.ts';
import type { Holder } from './per-user/vault.ts';
import { Signer } from './signed.ts';
import { storedCredential } from './stored.ts';

const KEYRING = 'backend-credentials';
export const credentialKeys: string[] = [KEYRING];

const NONE: CredentialSource = { forCall: () => NO_CREDENTIAL, forProbe: () => NO_CREDENTIAL, refused: () => false };

/** Turns the `auth` of a Backend into what that backend is shown. */
@Serves(CredentialService)
export class Credentials implements OnModuleDestroy {
  readonly #secrets: Secrets;
  readonly #signer: Signer;
  readonly #connections: Connections;

  constructor(context: ServiceContext) {
    const domain = context.require('MCPBUS_DOMAIN');
    const keyring = new Keyring(context.keys, KEYRING);
    this.#secrets = new Secrets(context.env.MCPBUS_SECRETS_DIR, 'MCPBUS_SECRET_', context.env);
    this.#signer = new Signer(keyring, context.config.get(urlSettings), domain);
    this.#connections = new Connections(context, keyring, this.#secrets, domain);
  }

  open(backend: Backend, auth: Auth | undefined = backend.auth): CredentialSource {
    switch (auth?.type) {
      case undefined:
        return NONE;
      case 'bearer':
      case 'api-key':
      case 'basic':
      case 'certificate':
        return storedCredential(auth, this.#secrets);
      case 'client-credentials':
        return clientCredentials(auth, this.#secrets);
      case 'signed':
        return this.#signer.sourceFor(auth.audience ?? backend.name);
      case 'exchange':
        return exchangedToken(auth.discovery && this.open(backend, auth.discovery));
      case 'per-user':
        return this.#connections.open(backend, auth, auth.discovery && this.open(backend, auth.discovery));
    }
  }

  getKeySet(): { keysJson: string } {
    return { keysJson: JSON.stringify(this.#signer.keySet) };
  }

  beginConsent({ user, ticket }: BeginConsentRequest): ReturnType<Connections['begin']> {
    return this.#connections.begin(user, ticket);
  }

  finishConsent({ user, backend, state, code }: FinishConsentRequest): Promise<Holder> {
    return this.#connections.finish(user, backend, state, code);
  }

  async listConnections({ user }: ListConnectionsRequest): Promise<{ connections: Holder[] }> {
    return { connections: await this.#connections.of(user) };
  }

  async disconnect({ user, backend, client }: Connection): Promise<object> {
    await this.#connections.disconnect({ user, backend, client });
    return {};
  }

  onModuleDestroy(): Promise<void> {
    return this.#connections.close();
  }
}

@Module({ providers: [Credentials], exports: [Credentials] })
export class CredentialsModule {}
